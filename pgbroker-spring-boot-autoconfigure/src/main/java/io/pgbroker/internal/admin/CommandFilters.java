package io.pgbroker.internal.admin;

import java.util.List;
import java.util.stream.Stream;

import org.springframework.util.Assert;

/**
 * Refuses a command with a parameter that it would ignore. The sender meant that one to
 * narrow the change, which would otherwise reach more than was asked for.
 */
public final class CommandFilters {

	private CommandFilters() {
	}

	/**
	 * Check a command's parameters.
	 * @throws IllegalArgumentException if one is unknown, or is a filter and blank
	 */
	public static void check(String subject, String verb, Parameters parameters) {
		List<String> taken = taken(subject, verb);
		for (String name : parameters.names()) {
			boolean blank = parameters.text(name).isEmpty();
			Assert.isTrue(taken.contains(name) || (blank && Parameters.KNOWN.contains(name)),
					() -> "Nothing was changed, since '" + verb + " " + subject + "' has no parameter '" + name
							+ "'. It takes " + (taken.isEmpty() ? "none" : String.join(", ", taken)) + ".");
			if (blank && subject.equals("jobs") && Parameters.JOB_FILTERS.contains(name)) {
				throw blank(name);
			}
		}
	}

	static IllegalArgumentException blank(String filter) {
		return new IllegalArgumentException("No job was changed, since the filter " + filter
				+ " is blank or null, and so would match every job. Give it a value, or leave it out.");
	}

	private static List<String> taken(String subject, String verb) {
		return switch (subject) {
			case "jobs" -> Stream.concat(Parameters.JOB_FILTERS.stream(), Stream.of("spread")).toList();
			case "schedules" -> List.of("name", "tenant");
			default -> verb.equals("retry-all") ? List.of() : List.of("name");
		};
	}

}
