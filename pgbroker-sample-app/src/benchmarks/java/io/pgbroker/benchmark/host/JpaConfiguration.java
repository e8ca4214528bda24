package io.pgbroker.benchmark.host;

import javax.sql.DataSource;

import io.pgbroker.JobHandler;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.Transactional;

/**
 * A handler that writes through Hibernate. It is wired by hand, since Spring Boot's JPA
 * starter would bring its transaction manager to every other workload.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty(name = Setup.HANDLER, havingValue = "WRITE_ENTITY")
class JpaConfiguration {

	@Bean
	LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource dataSource) {
		LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
		factory.setDataSource(dataSource);
		factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
		factory.setManagedTypes(PersistenceManagedTypes.of(Business.class.getName()));
		return factory;
	}

	@Bean
	JpaTransactionManager transactionManager(EntityManagerFactory factory) {
		return new JpaTransactionManager(factory);
	}

	@Bean
	EntityWriter entityWriter(Work work, EntityManagerFactory factory) {
		return new EntityWriter(work, SharedEntityManagerCreator.createSharedEntityManager(factory));
	}

	static class EntityWriter implements Writer {

		private final Work work;

		private final EntityManager entities;

		EntityWriter(Work work, EntityManager entities) {
			this.work = work;
			this.entities = entities;
		}

		@Override
		@JobHandler
		@Transactional
		public void handle(Payload payload) {
			this.work.handle(payload);
			Business row = new Business();
			row.number = payload.number();
			row.email = payload.email();
			this.entities.persist(row);
		}

	}

	@Entity
	@Table(name = "business")
	static class Business {

		@Id
		@GeneratedValue(strategy = GenerationType.IDENTITY)
		@Nullable Long id;

		int number;

		String email = "";

	}

}
