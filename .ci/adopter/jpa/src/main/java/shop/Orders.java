package shop;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

import org.springframework.stereotype.Repository;

@Repository
class Orders {

	private final EntityManager entities;

	Orders(EntityManager entities) {
		this.entities = entities;
	}

	long add() {
		Row order = new Row();
		this.entities.persist(order);
		return order.id;
	}

	void confirm(long id) {
		this.entities.find(Row.class, id).confirmed = true;
	}

	@Entity
	@Table(name = "orders")
	static class Row {

		@Id
		@GeneratedValue(strategy = GenerationType.IDENTITY)
		Long id;

		boolean confirmed;

	}

}
