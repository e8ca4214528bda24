<?xml version="1.0" encoding="UTF-8"?>
<!-- The driver is no Spring Boot application, and would otherwise log at debug level. -->
<configuration>
	<appender name="console" class="ch.qos.logback.core.ConsoleAppender">
		<target>System.err</target>
		<encoder>
			<pattern>%level %logger{0}: %message%n</pattern>
		</encoder>
	</appender>
	<logger name="kafka" level="error"/>
	<logger name="org.apache.kafka" level="error"/>
	<!-- The jobs behind the dashboard's pages have no handlers, on purpose. -->
	<logger name="io.pgbroker.internal.maintenance.Housekeeper" level="error"/>
	<root level="warn">
		<appender-ref ref="console"/>
	</root>
</configuration>
