// All that the pages ask of their daemon.

// A frozen daemon takes the connection, and says nothing.
const PATIENCE_MILLIS = 8000;

/** Throws an Error with the daemon's reason and HTTP `status`; with none if it is silent. */
export async function ask(route, query) {
  let response;
  try {
    const signal = AbortSignal.timeout(PATIENCE_MILLIS);
    response = await fetch(`${route}?${new URLSearchParams(query)}`, { signal });
    if (response.ok) return await response.json();
  } catch (cause) {
    throw new Error("It does not answer.", { cause });
  }
  throw Object.assign(new Error((await response.text()).trim()), { status: response.status });
}

/** The beans `Weft:name=NAME`, by name; `*` stands for all. */
export async function readBeans(names) {
  const queries = names.map((name) => (name === "*" ? "Weft:*" : `Weft:name=${name}`));
  const answers = await Promise.all(queries.map((qry) => ask("jmx", { qry })));
  const beans = answers.flatMap((answer) => answer.beans);
  return Object.fromEntries(beans.map((bean) => [bean.name.replace("Weft:name=", ""), bean]));
}
