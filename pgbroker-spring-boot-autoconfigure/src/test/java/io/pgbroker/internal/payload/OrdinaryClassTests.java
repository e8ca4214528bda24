package io.pgbroker.internal.payload;

import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonIncludeProperties;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/**
 * Classes that were written for other uses of Jackson, as payloads and messages.
 */
class OrdinaryClassTests {

	private final Payloads payloads = new Payloads(new JacksonPayloadCodec(new JsonMapper()));

	@Test
	void mapEntryArrives() {
		assertThat(deliver(new Ranked(Map.entry("a", 1))).top()).isEqualTo(Map.entry("a", 1));
	}

	@Test
	void fieldThatIsReadOnlyThroughItsClassArrives() {
		Audited sent = new Audited();
		sent.createdBy = "ada";
		assertThat(deliver(sent).createdBy).isEqualTo("ada");
	}

	@Test
	void serializableHoldsOnlyWhatAnObjectDoes() {
		assertThat(deliver(new Reference("a", Map.of("k", 1)))).isEqualTo(new Reference("a", Map.of("k", 1)));
		assertThatIllegalArgumentException().isThrownBy(() -> deliver(new Reference(UUID.randomUUID(), "")))
			.withMessageContaining("Reference.id");
	}

	@Test
	void mapWhoseKeysWouldBecomeTextIsRefused() {
		assertThatIllegalArgumentException().isThrownBy(() -> deliver(new Reference("a", Map.of(7L, 1))))
			.withMessageContaining("Reference.details");
	}

	@Test
	void classWhoseFieldIsNamedUnlikeItsSetterMayLoseAnotherField() {
		assertThat(read("{\"active\":true,\"dropped\":1}", Flag.class).isActive()).isTrue();
	}

	@Test
	void renamedPrivateFieldIsNotTakenForTheOneBehindASetterOfItsType() {
		assertThat(read("{\"active\":true,\"express\":true}", Parcel.class).express).isTrue();
		assertThatException().isThrownBy(() -> read("{\"active\":true,\"urgent\":true}", Parcel.class))
			.withMessageContainingAll("urgent", "express");
	}

	@Test
	void privateFieldShiftsNoStoredArray() {
		assertThat(read("[2,3]", Point.class)).extracting("x", "y").containsExactly(2, 3);
		assertThatIllegalArgumentException().isThrownBy(() -> deliver(new Point()))
			.withMessageContaining("Point.area has no getter");
	}

	@Test
	void messageMayHavePrivateFieldsThatItsAnnotationsAccountFor() {
		assertThat(message(new Extensible())).isEqualTo("{\"k\":1}");
		assertThat(message(new Excluding())).isEqualTo("{\"id\":1}");
		assertThat(message(new Including())).isEqualTo("{\"id\":1}");
	}

	@Test
	void privateFieldOfAMessageIsAccountedForOnlyByAGetterOfItsName() {
		assertThat(message(new Flag())).isEqualTo("{\"active\":false}");
		assertThat(message(new Prefixed())).isEqualTo("{\"firstName\":\"Ada\",\"total\":3}");
		assertThatIllegalArgumentException().isThrownBy(() -> message(new Contact()))
			.withMessageContaining("Contact.email has no getter");
	}

	@SuppressWarnings("unchecked")
	private <T> T deliver(T value) {
		return (T) this.payloads.decode(this.payloads.encode(value, value.getClass(), Long.MAX_VALUE),
				value.getClass());
	}

	private <T> T read(String json, Class<T> type) {
		return this.payloads.decode(json.getBytes(StandardCharsets.UTF_8), type);
	}

	private String message(Object value) {
		return new String(this.payloads.encodeMessage(value, Long.MAX_VALUE), StandardCharsets.UTF_8);
	}

	record Ranked(Map.Entry<String, Integer> top) {
	}

	record Reference(Serializable id, Object details) {
	}

	@JsonIgnoreProperties(value = "createdBy", allowGetters = true)
	static class Audited {

		public String createdBy;

	}

	static class Flag {

		private boolean isActive;

		public boolean isActive() {
			return this.isActive;
		}

		public void setActive(boolean active) {
			this.isActive = active;
		}

	}

	static class Parcel extends Flag {

		private boolean express;

	}

	@JsonFormat(shape = JsonFormat.Shape.ARRAY)
	static class Point {

		int area;

		public int x;

		public int y;

	}

	static class Prefixed {

		private final String _first_name = "Ada";

		private final int mTotal = 3;

		public String getFirstName() {
			return this._first_name;
		}

		public int getTotal() {
			return this.mTotal;
		}

	}

	static class Contact {

		private final String email = "ada@example.com";

		public String getDisplayName() {
			return "Ada";
		}

		public String getEmailDomain() {
			return this.email.substring(this.email.indexOf('@') + 1);
		}

	}

	static class Extensible {

		private final Map<String, Object> others = new LinkedHashMap<>(Map.of("k", 1));

		@JsonAnyGetter
		Map<String, Object> additionalProperties() {
			return this.others;
		}

	}

	@JsonIgnoreProperties("secret")
	static class Excluding {

		public int id = 1;

		String secret = "s";

	}

	@JsonIncludeProperties("id")
	static class Including {

		public int id = 1;

		String secret = "s";

	}

}
