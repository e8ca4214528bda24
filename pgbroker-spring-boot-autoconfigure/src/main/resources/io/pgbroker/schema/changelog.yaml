# The SQL is written for the schema pgbroker. The parameter pgbrokerSchema names another, in lower case.
databaseChangeLog:
  - logicalFilePath: io/pgbroker/schema/changelog.yaml
  - property: { name: pgbrokerSchema, value: pgbroker }
  - changeSet:
      id: tables-1
      author: pgbroker
      changes:
        - sqlFile: { path: tables-1.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: schedules-1.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: workflows-1.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: limits-1.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: outbox-1.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: operations-1.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: vacuum-1.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: tenancy-1.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
      modifySql:
        - replace: { replace: 'pgbroker.', with: '"${pgbrokerSchema}".' }
  - changeSet:
      id: functions
      author: pgbroker
      runOnChange: true
      changes:
        - sqlFile: { path: functions/clock.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/payload.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/job.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/place.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/claim.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/outcome.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/node.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/key.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/dependency.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/group.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/gate.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/admit.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/upkeep.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/schedule.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/firing.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/outbox.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/census.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/admin.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/api.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/plans.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
        - sqlFile: { path: functions/access.sql, relativeToChangelogFile: true, splitStatements: false, stripComments: false }
      modifySql:
        - replace: { replace: 'pgbroker.', with: '"${pgbrokerSchema}".' }
