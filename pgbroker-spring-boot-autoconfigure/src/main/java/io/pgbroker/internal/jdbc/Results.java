package io.pgbroker.internal.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;

/**
 * The result sets of the statements that were sent together. They are counted from the
 * end, since a statement that sets the tenant may have been put in front.
 */
public record Results(List<ResultSet> sets) {

	public <T> List<T> last(RowMapper<T> mapper) throws SQLException {
		return this.sets.isEmpty() ? List.of() : beforeLast(0, mapper);
	}

	/**
	 * Return the rows of the set that comes this many before the last.
	 */
	public <T> List<T> beforeLast(int distance, RowMapper<T> mapper) throws SQLException {
		return new RowMapperResultSetExtractor<>(mapper).extractData(this.sets.get(this.sets.size() - 1 - distance));
	}

	/**
	 * Turns results into a value, while they are open.
	 */
	public interface Reader<T> {

		T read(Results results) throws SQLException;

	}

}
