package io.pgbroker.autoconfigure;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobGroups;
import io.pgbroker.JobSchedules;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.internal.admin.Commands;
import io.pgbroker.internal.admin.DatabaseClock;
import io.pgbroker.internal.admin.JobInspector;
import io.pgbroker.internal.dashboard.Dashboard;
import io.pgbroker.internal.dashboard.Guard;
import io.pgbroker.internal.dashboard.Permission;
import io.pgbroker.internal.dashboard.PollFilter;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.tenancy.Tenants;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.ClassUtils;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.ServerResponse;

/**
 * The dashboard, if it is switched on. It refuses to start where it could not be served,
 * or not be guarded.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(Switch.Dashboard.class)
final class DashboardConfiguration {

	private static final String MVC = "org.springframework.web.servlet.function.RouterFunction";

	DashboardConfiguration(ApplicationContext context) {
		if (!ClassUtils.isPresent(MVC, context.getClassLoader())) {
			throw new InvalidSetupException("pgbroker.dashboard.enabled is on, but the dashboard needs Spring MVC.",
					"Add spring-boot-starter-webmvc.");
		}
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = MVC)
	@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
	static final class Routes {

		@Bean
		PollFilter pgBrokerPollFilter() {
			return new PollFilter();
		}

		@Bean
		@Lazy(false)
		RouterFunction<ServerResponse> pgBrokerDashboard(ApplicationContext context, JobAdmin admin, JobGroups groups,
				JobSchedules schedules, ObjectProvider<OutboxAdmin> outbox, Commands commands, Tenants tenants,
				Database database, PgBrokerProperties properties) {
			PgBrokerProperties.Dashboard settings = properties.dashboard();
			if (settings.anonymous() == Permission.NONE && !context.containsBean("springSecurityFilterChain")) {
				throw new InvalidSetupException(
						"pgbroker.dashboard.enabled is on, but without Spring Security nobody can log in to it.",
						"Add spring-boot-starter-security. To let in anyone who can reach the port, set pgbroker.dashboard.anonymous to read or write.");
			}
			Guard guard = new Guard(settings.readAuthority().strip(), settings.writeAuthority().strip(),
					settings.operatorAuthority().strip(), settings.anonymous());
			return new Dashboard(guard, admin, groups, schedules, outbox.getIfAvailable(), commands, tenants,
					new JobInspector(database, tenants), new DatabaseClock(database))
				.routes();
		}

	}

}
