package io.pgbroker.internal.payload;

import java.text.DateFormat;
import java.text.ParsePosition;
import java.text.SimpleDateFormat;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.Locale;
import java.util.TimeZone;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

/**
 * Stands in for the application's pattern for {@link Date}, which may leave out the time
 * or the zone, and would read only the beginning of a whole instant. Text in that pattern
 * is still read.
 */
@SuppressWarnings("serial")
final class IsoDateFormat extends SimpleDateFormat {

	private static final Pattern WHOLE = Pattern
		.compile("\\d{4}-\\d\\d-\\d\\dT[\\d:]{8}\\.\\d{3}(Z|[+-]\\d\\d:\\d\\d)");

	private final DateFormat application;

	IsoDateFormat(DateFormat application) {
		super("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT);
		setTimeZone(TimeZone.getTimeZone(ZoneOffset.UTC));
		this.application = application;
	}

	@Override
	public @Nullable Date parse(String text, ParsePosition position) {
		return WHOLE.matcher(text).matches() ? super.parse(text, position)
				: ((DateFormat) this.application.clone()).parse(text, position);
	}

}
