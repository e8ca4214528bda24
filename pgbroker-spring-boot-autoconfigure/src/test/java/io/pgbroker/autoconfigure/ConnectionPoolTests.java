package io.pgbroker.autoconfigure;

import java.util.List;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariDataSource;
import org.junit.jupiter.api.Test;

import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

import static org.assertj.core.api.Assertions.assertThat;

class ConnectionPoolTests {

	@Test
	void plainPoolIsNeverCheckedForRoutingEvenBehindAWrapper() {
		try (HikariDataSource pool = new HikariDataSource()) {
			assertThat(List.<DataSource>of(pool, new LazyConnectionDataSourceProxy(pool),
					new DelegatingDataSource(new DriverManagerDataSource())))
				.noneMatch((dataSource) -> new ConnectionPool(dataSource, null).mayRoute());
		}
	}

}
