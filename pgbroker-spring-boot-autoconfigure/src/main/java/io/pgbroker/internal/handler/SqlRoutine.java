package io.pgbroker.internal.handler;

import java.sql.PreparedStatement;
import java.util.List;
import java.util.Objects;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobPayload;
import io.pgbroker.internal.handler.CatalogStore.Routine;
import io.pgbroker.internal.jdbc.Database;

import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.ReflectionUtils;

/**
 * Stands in for a handler's bean where a stored function or procedure handles a type. The
 * statement comes from the catalog, and the payload is bound.
 */
record SqlRoutine(Routine routine, JdbcTemplate jdbc) {

	static SqlRoutine find(String type, String name, Database database) {
		String property = "pgbroker.handlers.[" + type + "].routine";
		List<Routine> routines;
		try {
			routines = new CatalogStore(database).routines(name);
		}
		catch (DataIntegrityViolationException ex) {
			throw new InvalidSetupException(property + " is '" + name + "', which is not a name.",
					"Give only the name, as in billing.close_month.", ex);
		}
		if (routines.size() != 1) {
			throw new InvalidSetupException(
					property + " is '" + name + "', and " + routines.size()
							+ " functions or procedures of that name can take a payload.",
					"Have exactly one, with one argument of type json, jsonb, text or bytea.");
		}
		return new SqlRoutine(routines.get(0), new JdbcTemplate(database.dataSource()));
	}

	HandlerMethod method() {
		return new HandlerMethod(this.routine.call(), SqlRoutine.class,
				Objects.requireNonNull(ReflectionUtils.findMethod(SqlRoutine.class, "call", JobPayload.class)));
	}

	void call(JobPayload payload) {
		this.jdbc.execute(this.routine.call(), (PreparedStatement statement) -> {
			statement.setObject(1, this.routine.takesBytes() ? payload.bytes() : payload.text());
			return statement.execute();
		});
	}

}
