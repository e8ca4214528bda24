# For an application's own Liquibase. The parameter pgbrokerSchema names the schema, in lower case.
#
# The one change set installs or upgrades, whichever the database needs. It gets a new id whenever the
# schema changes. With runOnChange instead, Liquibase would update its own table, which has no key, and
# a publication of all tables forbids that.
#
# ExpectedSchemaTests writes the id, and this hash of the SQL that it stands for: 234de4cd1497fef0c4e988dc4dc92a73
databaseChangeLog:
  - logicalFilePath: io/pgbroker/schema/changelog.yaml
  - property: { name: pgbrokerSchema, value: pgbroker }
  - changeSet:
      id: version-2-revision-35
      author: pgbroker
      changes:
        - customChange: { class: io.pgbroker.internal.schema.LiquibaseChange, schema: '${pgbrokerSchema}' }
