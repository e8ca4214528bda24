package io.pgbroker.sample;

import java.util.Optional;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

@Repository
class Orders {

	private final JdbcClient jdbc;

	Orders(JdbcClient jdbc) {
		this.jdbc = jdbc;
	}

	long add(Product product, int quantity) {
		return this.jdbc.sql("insert into shop.orders (product, quantity) values (?, ?) returning id")
			.params(product.name(), quantity)
			.query(Long.class)
			.single();
	}

	Order confirm(long id) {
		return this.jdbc.sql("update shop.orders set confirmed = true where id = ? returning *")
			.param(id)
			.query(Order.class)
			.single();
	}

	long countConfirmed() {
		return this.jdbc.sql("select count(*) from shop.orders where confirmed").query(Long.class).single();
	}

	Optional<Order> find(long id) {
		return this.jdbc.sql("select * from shop.orders where id = ?").param(id).query(Order.class).optional();
	}

}
