<?xml version="1.0" encoding="UTF-8"?>
<!-- Old poms name repositories of their own. A mirror in the user's settings still wins. -->
<settings>
  <mirrors>
    <mirror>
      <id>central</id>
      <mirrorOf>*</mirrorOf>
      <url>https://repo.maven.apache.org/maven2</url>
    </mirror>
  </mirrors>
</settings>
