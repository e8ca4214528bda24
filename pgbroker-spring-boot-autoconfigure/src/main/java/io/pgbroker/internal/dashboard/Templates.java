package io.pgbroker.internal.dashboard;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

import com.samskivert.mustache.Mustache;
import com.samskivert.mustache.Template;
import io.pgbroker.internal.support.Durations;

import org.springframework.core.io.ClassPathResource;

/**
 * Renders pages with Mustache, which escapes every value. A template may leave one
 * unescaped only inside {@code url}, which encodes it.
 */
final class Templates {

	private static final List<String> SECTIONS = List.of("Overview", "Jobs", "Groups", "Schedules", "Nodes", "Outbox");

	private static final Map<String, Mustache.Lambda> HELPERS = Map.of("url",
			helper((text) -> URLEncoder.encode(text, StandardCharsets.UTF_8)), "number",
			helper((text) -> String.format(Locale.ROOT, "%,d", Long.parseLong(text))), "simpleName",
			helper((text) -> text.substring(text.lastIndexOf('.') + 1)), "clock",
			helper((text) -> Times.clock(Instant.parse(text))));

	private final Map<String, Template> compiled = new ConcurrentHashMap<>();

	private final Mustache.Compiler compiler = Mustache.compiler()
		.defaultValue("")
		.emptyStringIsFalse(true)
		.zeroIsFalse(true)
		.withFormatter(
				(value) -> (value instanceof Duration duration) ? Durations.roughly(duration) : String.valueOf(value))
		.withLoader((name) -> new StringReader(source(name)));

	String render(View page, Map<String, Object> frame, Instant now) {
		Map<String, Object> model = new HashMap<>(frame);
		model.putAll(HELPERS);
		model.put("time", helper((text) -> Times.element(Instant.parse(text), now)));
		model.put("ifPast", ifBefore(now));
		model.putAll(page.model());
		model.put("title", page.title());
		model.put("live", page.live());
		model.put("now", now);
		model.put("sections",
				SECTIONS.stream()
					.map((name) -> Map.of("name", name, "path",
							name.equals("Overview") ? "" : "/" + name.toLowerCase(Locale.ROOT), "current",
							name.equals(page.section())))
					.toList());
		return this.compiled
			.computeIfAbsent(page.template(),
					(name) -> this.compiler.compile(source("layout").replace("{{>content}}", "{{>" + name + "}}")))
			.execute(model);
	}

	static ClassPathResource file(String name) {
		return new ClassPathResource("/io/pgbroker/dashboard/" + name, Templates.class);
	}

	private static String source(String name) {
		try {
			return file(name + ".html").getContentAsString(StandardCharsets.UTF_8);
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	/**
	 * For use inside the section of an instant.
	 */
	private static Mustache.Lambda ifBefore(Instant now) {
		return (fragment, out) -> {
			if (((Instant) fragment.context()).isBefore(now)) {
				fragment.execute(out);
			}
		};
	}

	private static Mustache.Lambda helper(UnaryOperator<String> format) {
		return (fragment, out) -> {
			String text = fragment.execute();
			out.write(text.isEmpty() ? text : format.apply(text));
		};
	}

}
