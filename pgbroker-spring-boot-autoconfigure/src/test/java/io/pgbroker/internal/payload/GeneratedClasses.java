package io.pgbroker.internal.payload;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import javax.tools.ToolProvider;

import io.pgbroker.JobHandler;

import org.springframework.util.StringUtils;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Writes and compiles payload classes in the styles that applications have, each with a
 * value and a handler.
 */
final class GeneratedClasses {

	private static final List<String> FIELD_NAMES = List.of("customerId", "amountCents", "url", "eMail", "addressLine2",
			"htmlBody", "x", "isActive");

	private final Random random;

	private final StringBuilder source = new StringBuilder();

	private int classes;

	GeneratedClasses(long seed) {
		this.random = new Random(seed);
	}

	/**
	 * Return a bean class that handles the types {@code 0}, {@code 1} and so on, and
	 * whose static method {@code values} gives a payload for each.
	 */
	Class<?> compile(int payloads, Path folder) throws Exception {
		List<String> values = new ArrayList<>();
		for (int i = 0; i < payloads; i++) {
			Sample payload = this.random.nextInt(5) == 0 ? family(2) : bean(2, "");
			this.source.append("""
					@io.pgbroker.JobHandler("%d")
					public void handle%1$d(%s payload, io.pgbroker.JobContext context) { %s.keep(context, payload); }
					""".formatted(i, payload.type(), Receiver.class.getName()));
			values.add(payload.value());
		}
		Path file = Files.writeString(folder.resolve("Generated.java"), """
				import java.math.*; import java.time.*; import java.util.*;
				public class Generated { %s public static List<Object> values() { return List.of(%s); } }
				""".formatted(this.source, String.join(",\n", values)));
		ByteArrayOutputStream errors = new ByteArrayOutputStream();
		String classPath = Stream.of(Receiver.class, JobHandler.class)
			.map((type) -> new File(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()))
				.getPath())
			.collect(Collectors.joining(File.pathSeparator));
		int status = ToolProvider.getSystemJavaCompiler()
			.run(null, null, errors, "-parameters", "-proc:none", "-cp", classPath, file.toString());
		assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
		return new URLClassLoader(new URL[] { folder.toUri().toURL() }, getClass().getClassLoader())
			.loadClass("Generated");
	}

	private Sample any(int depth) {
		int kind = this.random.nextInt((depth > 0) ? 12 : 1);
		if (kind < 6) {
			return scalar();
		}
		if (kind < 8) {
			return (kind == 6) ? bean(depth - 1, "") : family(depth - 1);
		}
		Sample element = any(depth - 1);
		String type = Map.of("long", "Long", "double", "Double", "boolean", "Boolean")
			.getOrDefault(element.type(), element.type());
		String value = (this.random.nextInt(4) == 0 || element.value().equals("null")) ? "" : element.value();
		return switch (type.startsWith("Optional") ? 8 : kind) {
			case 8 -> new Sample("List<" + type + ">", "List.of(" + value + ")");
			case 9 -> new Sample("Set<" + type + ">", "Set.of(" + value + ")");
			case 10 -> new Sample("Map<String, " + type + ">",
					"Map.of(" + (value.isEmpty() ? "" : "\"some_Key\", " + value) + ")");
			default -> new Sample("Optional<" + type + ">",
					value.isEmpty() ? "Optional.empty()" : "Optional.of(" + value + ")");
		};
	}

	private Sample scalar() {
		String instant = "Instant.ofEpochSecond(%d, %d)".formatted(this.random.nextInt(Integer.MAX_VALUE),
				this.random.nextInt(1_000_000_000));
		String decimal = "new BigDecimal(\"%d.%d0\")".formatted(this.random.nextLong(), this.random.nextInt(999));
		return pick(new Sample("long", pick("0L", this.random.nextLong() + "L")),
				new Sample("double", pick("0.0", "-0.0", "Double.NaN", Double.toString(this.random.nextGaussian()))),
				new Sample("boolean", pick("true", "false")), new Sample("Integer", pick("0", "null", "-1")),
				new Sample("String", pick("\"\"", "\" \"", "null", "\"Zo\\u00eb\"")),
				new Sample("BigDecimal", pick(decimal, "new BigDecimal(\"1E+30\")")), new Sample("Instant", instant),
				new Sample("OffsetDateTime", instant + ".atOffset(ZoneOffset.ofHours(5))"),
				new Sample("ZonedDateTime", instant + ".atZone(ZoneId.of(" + pick("\"UTC\"", "\"Asia/Tokyo\"") + "))"),
				new Sample("Date", "Date.from(" + instant + ")"),
				new Sample("Duration", "Duration.ofNanos(1234567891)"),
				new Sample("UUID", "new UUID(1, " + this.random.nextInt() + ")"),
				new Sample("DayOfWeek", "DayOfWeek.FRIDAY"), new Sample("Map<String, Object>",
						"Map.<String, Object>of(\"n\", " + decimal + ", \"e\", \"\", \"l\", List.of(1))"));
	}

	private Sample family(int depth) {
		String name = "Family" + this.classes++;
		this.source.append("public sealed interface " + name + " {}\n");
		return new Sample(name, pick(bean(depth, "implements " + name), bean(depth, "implements " + name)).value());
	}

	private Sample bean(int depth, String supertypes) {
		String name = "Payload" + this.classes++;
		List<String> names = new ArrayList<>(FIELD_NAMES);
		Collections.shuffle(names, this.random);
		Map<String, Sample> fields = new LinkedHashMap<>();
		names.subList(0, 1 + this.random.nextInt(4)).forEach((field) -> fields.put(field, any(depth)));
		String parameters = each(fields, "TYPE NAME", ", ");
		Style style = pick(Style.values());
		this.source
			.append((style == Style.RECORD) ? "public record %s(%s) %s {}\n".formatted(name, parameters, supertypes)
					: """
							public static final class %s %s {
							%s
							%s
							public %1$s(%s) { %s }
							public boolean equals(Object o) { return o instanceof %1$s other && %s; }
							public int hashCode() { return 0; }
							public String toString() { return "%1$s" + Arrays.<Object>asList(%s, ""); }
							}
							""".formatted(name, supertypes, each(fields, style.members, "\n"),
							(style == Style.IMMUTABLE) ? "" : name + "() {}", parameters,
							each(fields, "this.NAME = NAME;", " "),
							each(fields, "Objects.equals(this.NAME, other.NAME)", " && "), each(fields, "NAME", ", ")));
		return new Sample(name, "new " + name + "(" + each(fields, "VALUE", ", ") + ")");
	}

	private static String each(Map<String, Sample> fields, String template, String separator) {
		return fields.entrySet()
			.stream()
			.map((field) -> template.replace("TYPE", field.getValue().type())
				.replace("NAME", field.getKey())
				.replace("Name", StringUtils.capitalize(field.getKey()))
				.replace("VALUE", field.getValue().value()))
			.collect(Collectors.joining(separator));
	}

	@SafeVarargs
	private <T> T pick(T... choices) {
		return choices[this.random.nextInt(choices.length)];
	}

	private enum Style {

		RECORD(""), PUBLIC_FIELDS("public TYPE NAME;"), PRIVATE_FIELDS("private TYPE NAME;"),
		ACCESSORS("private TYPE NAME; public TYPE NAME() { return NAME; }"),
		BEAN("private TYPE NAME; public TYPE getName() { return NAME; } public void setName(TYPE v) { NAME = v; }"),
		IMMUTABLE("private final TYPE NAME; public TYPE getName() { return NAME; }");

		private final String members;

		Style(String members) {
			this.members = members;
		}

	}

	/**
	 * A type and a value of it, as Java source.
	 */
	private record Sample(String type, String value) {
	}

}
