package io.pgbroker.internal.support;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Finds the name that a misspelt one was meant to be.
 */
public final class Spelling {

	private static final int MAX_EDITS = 2;

	private Spelling() {
	}

	public static Optional<String> closest(String typed, Collection<String> names) {
		return names.stream()
			.filter((name) -> edits(typed, name) <= Math.min(MAX_EDITS, name.length() / 3))
			.min(Comparator.comparingInt((name) -> edits(typed, name)));
	}

	/**
	 * The Levenshtein distance, ignoring case.
	 */
	private static int edits(String one, String other) {
		String from = one.toLowerCase(Locale.ROOT);
		String to = other.toLowerCase(Locale.ROOT);
		int[] row = IntStream.rangeClosed(0, to.length()).toArray();
		for (int i = 0; i < from.length(); i++) {
			int diagonal = row[0]++;
			for (int j = 1; j < row.length; j++) {
				int replace = diagonal + ((from.charAt(i) == to.charAt(j - 1)) ? 0 : 1);
				diagonal = row[j];
				row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
			}
		}
		return row[to.length()];
	}

}
