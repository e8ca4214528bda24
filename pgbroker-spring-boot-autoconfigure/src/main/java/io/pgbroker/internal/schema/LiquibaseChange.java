package io.pgbroker.internal.schema;

import liquibase.change.custom.CustomSqlChange;
import liquibase.database.Database;
import liquibase.exception.ValidationErrors;
import liquibase.resource.ResourceAccessor;
import liquibase.statement.SqlStatement;
import liquibase.statement.core.RawParameterizedSqlStatement;

/**
 * Gives the migration script to an application's own Liquibase. {@code changelog.yaml}
 * names this class.
 */
public final class LiquibaseChange implements CustomSqlChange {

	private String schema = "pgbroker";

	public String getSchema() {
		return this.schema;
	}

	public void setSchema(String schema) {
		this.schema = schema;
	}

	@Override
	public SqlStatement[] generateStatements(Database database) {
		return new SqlStatement[] { new RawParameterizedSqlStatement(MigrationScript.CURRENT.sql(this.schema, 0)) };
	}

	@Override
	public ValidationErrors validate(Database database) {
		ValidationErrors errors = new ValidationErrors();
		if (!this.schema.matches(SchemaScript.SCHEMA_NAME)) {
			errors.addError("The parameter pgbrokerSchema is '" + this.schema
					+ "', and must have up to 63 lower-case letters, digits and underscores.");
		}
		return errors;
	}

	@Override
	public String getConfirmationMessage() {
		return "pgbroker's schema '" + this.schema + "' is up to date";
	}

	@Override
	public void setUp() {
	}

	@Override
	public void setFileOpener(ResourceAccessor resources) {
	}

}
