package io.pgbroker.autoconfigure;

import java.util.Map;

import io.pgbroker.InvalidSetupException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatNoException;

class RequireTlsTests {

	@ParameterizedTest
	@ValueSource(strings = { "//localhost/db", "//LOCALHOST:5433/db", "//127.8.0.1/db", "//[::1]:5432/db", "db",
			"//127.0.0.1,localhost/db",
			"//db.example/db?socketFactory=org.newsclub.net.unix.AFUNIXSocketFactory$FactoryArg",
			"//db.example/db?sslmode=verify-full", "//db.example/db?sslmode=VERIFY-FULL", "//db.example/db?ssl=true" })
	void localOrVerifiedIsAccepted(String url) {
		assertThatNoException().isThrownBy(() -> check(RequireTls.REMOTE, url));
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', textBlock = """
			//db.example/db                                | sslmode=prefer
			//db.example/db?sslmode=require                | sslmode=require, which does not check the certificate
			//db.example/db?ssl=true&sslmode=verify-ca     | sslmode=verify-ca
			//127.0.0.1,db.example/db?sslmode=disable      | sslmode=disable
			//127.0.0.1.example/db                         | 127.0.0.1.example
			//localhost.example/db                         | localhost.example
			//localhost/db?host=db.example                 | db.example
			//[2001:db8::1]/db                             | 2001:db8::1
			//db.example/db?sslmode=verify-full&sslfactory=org.postgresql.ssl.NonValidatingFactory | sslfactory
			""")
	void remoteAndUnverifiedIsRefusedWithBothRemedies(String url, String reason) {
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(() -> check(RequireTls.REMOTE, url))
			.withMessageContainingAll(reason, "?sslmode=verify-full&sslrootcert=", "pgbroker.require-tls=never");
		check(RequireTls.NEVER, url);
	}

	@Test
	void propertiesOfThePoolCount() {
		assertThatNoException().isThrownBy(() -> RequireTls.ALWAYS.check("",
				JdbcUrl.of("jdbc:postgresql://db.example/db", Map.of("sslmode", "verify-full"))));
	}

	private static void check(RequireTls rule, String url) {
		rule.check("The URL", JdbcUrl.of("jdbc:postgresql:" + url, Map.of()));
	}

}
