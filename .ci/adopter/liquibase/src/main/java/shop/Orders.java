package shop;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

@Repository
class Orders {

	private final JdbcClient jdbc;

	Orders(JdbcClient jdbc) {
		this.jdbc = jdbc;
	}

	long add() {
		return this.jdbc.sql("INSERT INTO orders (confirmed) VALUES (false) RETURNING id").query(Long.class).single();
	}

	void confirm(long id) {
		this.jdbc.sql("UPDATE orders SET confirmed = true WHERE id = ?").param(id).update();
	}

}
