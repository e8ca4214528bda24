databaseChangeLog:
  - include: { file: io/pgbroker/schema/changelog.yaml }
