package io.pgbroker.autoconfigure;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

/**
 * A JDBC URL with its passwords moved to the properties, since drivers and pools log
 * URLs.
 */
record JdbcUrl(String text, Properties properties) {

	private static final Pattern PASSWORD = Pattern.compile("(?<=[?&])((?:ssl)?password)=([^&]*)&?");

	/**
	 * What the URL says wins over the properties, as it does in the driver.
	 */
	static JdbcUrl of(String url, Map<?, ?> properties) {
		Properties all = new Properties();
		properties.forEach((name, value) -> all.setProperty(name.toString(), value.toString()));
		String text = PASSWORD.matcher(url).replaceAll((password) -> {
			all.setProperty(password.group(1), URLDecoder.decode(password.group(2), StandardCharsets.UTF_8));
			return "";
		});
		return new JdbcUrl(text, all);
	}

	/**
	 * Return everything that the driver would connect with, unless this is no URL of its
	 * own.
	 */
	Optional<Properties> parse() {
		// The driver would log the password in user:password@host as a bad port.
		return this.text.matches("[^?]*@.*") ? Optional.empty()
				: Optional.ofNullable(org.postgresql.Driver.parseURL(this.text, this.properties));
	}

	/**
	 * Log in as someone else, whoever the URL names.
	 */
	JdbcUrl as(String user, @Nullable String password) {
		Properties all = new Properties();
		all.putAll(this.properties);
		all.setProperty("user", user);
		all.setProperty("password", Objects.requireNonNullElse(password, ""));
		return new JdbcUrl(this.text.replaceAll("(?<=[?&])user=[^&]*&?", ""), all);
	}

	Connection connect() throws SQLException {
		Properties all = new Properties();
		// Without one, connecting to a server that has gone silent would never return.
		all.setProperty("loginTimeout", "10");
		all.putAll(this.properties);
		return DriverManager.getConnection(this.text, all);
	}

	@Override
	public String toString() {
		return this.text;
	}

}
