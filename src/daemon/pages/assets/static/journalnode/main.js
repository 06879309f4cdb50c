import { Chart } from "../lib/chart.js";
import { h } from "../lib/dom.js";
import { byteRate, count, latency, moment, perSecond, plural, sumOf } from "../lib/format.js";
import { showPage } from "../lib/page.js";
import { percentiles, rate } from "../lib/series.js";
import { literal } from "../lib/text.js";
import { badge, card, facts, ownProblem, row, table, verdict } from "../lib/widgets.js";

const total =
  (figureOf) =>
  ({ JournalNode }) =>
    sumOf(JournalNode.Journals, figureOf);

const CHARTS = [
  new Chart("Throughput", byteRate, [
    rate(
      "Written",
      total((journal) => journal.BytesWritten),
    ),
  ]),
  new Chart("Edits", perSecond, [
    rate(
      "Edits",
      total((journal) => journal.TxnsWritten),
    ),
    rate(
      "Syncs",
      total((journal) => journal.Syncs.Count),
    ),
  ]),
  new Chart(
    "Sync latency",
    latency,
    percentiles(({ JournalNode }) => JournalNode.Journals.map((journal) => journal.Syncs)),
  ),
];

const figure = (title, field) => ({
  title,
  numeric: true,
  cell: (journal) => count(journal[field]),
});

const COLUMNS = [
  { title: "Journal", cell: (journal) => literal(journal.Id) },
  {
    title: "State",
    cell: ({ Fault }) => (Fault ? badge("bad", "Failing") : badge("good", "Working")),
  },
  figure("Promised epoch", "PromisedEpoch"),
  figure("Writer's epoch", "WriterEpoch"),
  figure("First edit", "FirstTxId"),
  figure("Last edit", "LastTxId"),
  figure("Committed", "CommittedTxId"),
  figure("Behind by", "LagTxns"),
  { title: "Last written", cell: (journal) => moment(journal.LastWriteTime) },
];

function draw(beans) {
  const { Journals, RpcAddress, Directory } = beans.JournalNode;
  const findings = [
    ownProblem(beans),
    Journals.length === 0 && ["warn", "It holds no journal yet"],
    ...Journals.map(({ Id, Fault }) => Fault && ["bad", literal(Id), ": ", literal(Fault)]),
  ];
  return [
    verdict(findings, `This JournalNode serves ${plural(Journals.length, "journal")}.`),
    card("Journals", table("Journals", COLUMNS, Journals)),
    row(
      "even",
      CHARTS.map((chart) => chart.draw()),
    ),
    h(
      "div.across.muted",
      facts(
        ["RPC address", literal(RpcAddress)],
        ["Directory", literal(Directory)],
        ...Journals.map(({ Id, ClusterId }) => [["Cluster of ", literal(Id)], literal(ClusterId)]),
      ),
    ),
  ];
}

showPage({
  kind: "JournalNode",
  title: ({ Daemon }) => Daemon.Host,
  onBeans: (beans) => CHARTS.forEach((chart) => chart.record(beans)),
  draw,
});
