package io.pgbroker.internal.payload;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.payload.Inbox.Invoice;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

import static org.assertj.core.api.Assertions.assertThat;

class PayloadPropertyTests {

	private static final TestCluster cluster = new TestCluster();

	private static TestNode node;

	@BeforeContainer
	static void start() {
		node = cluster.node(Inbox.class).start();
	}

	@AfterContainer
	static void stop() throws Exception {
		cluster.close();
	}

	@Property(tries = 60, seed = "20250101")
	void anyPayloadComesBackAsItWentIn(@ForAll("ledgers") Map<String, List<Invoice>> payload) {
		assertThat(Inbox.deliver(node, "invoices", payload)).isEqualTo(payload);
	}

	@Provide
	Arbitrary<Map<String, List<Invoice>>> ledgers() {
		Arbitrary<String> texts = Arbitraries
			.oneOf(Arbitraries.chars().range('\0', '\u007F'), Arbitraries.chars().range('\u0080', '\uFFFF'),
					Arbitraries.of('\uD83D', '\uDE00'))
			.list()
			.ofMaxSize(12)
			.map((chars) -> chars.stream().map(String::valueOf).collect(Collectors.joining()));
		Arbitrary<BigDecimal> totals = Combinators
			.combine(Arbitraries.bigIntegers(), Arbitraries.integers().between(-30, 30))
			.as((digits, scale) -> new BigDecimal(digits, scale));
		Arbitrary<Invoice> invoices = Combinators.combine(texts.injectNull(0.1), Arbitraries.longs(), totals)
			.as(Invoice::new);
		return Arbitraries.maps(Arbitraries.strings().ofMaxLength(12), invoices.list().ofMaxSize(5)).ofMaxSize(4);
	}

}
