package io.pgbroker.internal.payload;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.SerializableString;
import tools.jackson.core.TreeNode;
import tools.jackson.core.sym.PropertyNameMatcher;
import tools.jackson.core.type.ResolvedType;
import tools.jackson.core.type.TypeReference;
import tools.jackson.core.util.JsonParserDelegate;
import tools.jackson.databind.exc.MismatchedInputException;

import org.springframework.util.StringUtils;

/**
 * Reads one JSON object that another release of the application may have written. It
 * gives each field the name that it has now, whichever naming strategy wrote it. It
 * refuses an object that has an unknown field and lacks a known one, since a renamed
 * field would silently arrive as 0 or null.
 */
final class FieldMatchingParser extends JsonParserDelegate {

	private static final int MAX_NAMES_SHOWN = 10;

	private final Class<?> type;

	private final FieldNames names;

	private final boolean keepsUnknownFields;

	private final BitSet seen = new BitSet();

	private final List<String> unknown = new ArrayList<>(0);

	/**
	 * How far inside the object's values the current token is.
	 */
	private int depth;

	private @Nullable String name;

	private FieldMatchingParser(JsonParser parser, Class<?> type, FieldNames names, boolean keepsUnknownFields) {
		super(parser);
		this.type = type;
		this.names = names;
		this.keepsUnknownFields = keepsUnknownFields;
		if (parser.hasToken(JsonToken.PROPERTY_NAME)) {
			this.name = match(parser.currentName());
		}
	}

	/**
	 * Read the object that a parser has just entered. A nested one bypasses its owner's
	 * parser, or each token would pass through one for every level.
	 */
	static JsonParser over(JsonParser parser, Class<?> type, FieldNames names, boolean keepsUnknownFields) {
		if (parser instanceof FieldMatchingParser owner && owner.depth > 0) {
			owner.depth--;
			return new FieldMatchingParser(owner.delegate(), type, names, keepsUnknownFields);
		}
		return new FieldMatchingParser(parser, type, names, keepsUnknownFields);
	}

	@Override
	public @Nullable JsonToken nextToken() {
		JsonToken token = delegate().nextToken();
		if (token == JsonToken.PROPERTY_NAME && this.depth == 0) {
			this.name = match(delegate().currentName());
		}
		else if (token != null && token.isStructStart()) {
			this.depth++;
		}
		else if (token != null && token.isStructEnd() && this.depth-- == 0) {
			refuseRenamedFields();
		}
		return token;
	}

	private String match(String stored) {
		FieldNames.Name known = this.names.exactly(stored);
		if (known == null) {
			known = this.names.inAnySpelling(stored);
			if (known == null || (known.field() != FieldNames.NO_FIELD && this.seen.get(known.field()))) {
				if (!this.keepsUnknownFields) {
					drop(stored);
				}
				return stored;
			}
		}
		if (known.field() != FieldNames.NO_FIELD) {
			this.seen.set(known.field());
		}
		return known.current();
	}

	private void drop(String stored) {
		DroppedFields.add(stored);
		if (this.unknown.size() < MAX_NAMES_SHOWN) {
			this.unknown.add(StringUtils.truncate(stored));
		}
	}

	private void refuseRenamedFields() {
		List<String> fields = this.names.fields();
		if (!this.unknown.isEmpty() && this.seen.cardinality() < fields.size()) {
			List<String> missing = fields.stream().filter((field) -> !this.seen.get(fields.indexOf(field))).toList();
			throw MismatchedInputException.from(this, this.type,
					"The stored JSON has " + this.unknown + ", which " + this.type.getName()
							+ " does not know, and lacks its " + missing + ". If a field was renamed, give it "
							+ "@JsonAlias(\"" + this.unknown.get(0) + "\"). If one was dropped, list it in the class's "
							+ "@JsonIgnoreProperties.");
		}
	}

	@Override
	public @Nullable String currentName() {
		return (this.depth == 0 && this.name != null) ? this.name : delegate().currentName();
	}

	// The rest would go straight to the delegate, and so past nextToken and currentName.

	@Override
	public @Nullable JsonToken nextValue() {
		JsonToken token = nextToken();
		return (token == JsonToken.PROPERTY_NAME) ? nextToken() : token;
	}

	@Override
	public @Nullable String nextName() {
		return (nextToken() == JsonToken.PROPERTY_NAME) ? currentName() : null;
	}

	@Override
	public boolean nextName(SerializableString expected) {
		return expected.getValue().equals(nextName());
	}

	@Override
	public int nextNameMatch(PropertyNameMatcher matcher) {
		nextToken();
		return currentNameMatch(matcher);
	}

	@Override
	public int currentNameMatch(PropertyNameMatcher matcher) {
		if (hasToken(JsonToken.PROPERTY_NAME)) {
			return matcher.matchName(currentName());
		}
		return hasToken(JsonToken.END_OBJECT) ? PropertyNameMatcher.MATCH_END_OBJECT
				: PropertyNameMatcher.MATCH_ODD_TOKEN;
	}

	@Override
	public JsonParser skipChildren() {
		if (currentToken() != null && currentToken().isStructStart()) {
			this.depth--;
			delegate().skipChildren();
		}
		return this;
	}

	@Override
	public <T> T readValueAs(Class<T> valueType) {
		return objectReadContext().readValue(this, valueType);
	}

	@Override
	public <T> T readValueAs(TypeReference<T> valueType) {
		return objectReadContext().readValue(this, valueType);
	}

	@Override
	@SuppressWarnings("TypeParameterUnusedInFormals")
	public <T> T readValueAs(ResolvedType valueType) {
		return objectReadContext().readValue(this, valueType);
	}

	@Override
	@SuppressWarnings("TypeParameterUnusedInFormals")
	public <T extends TreeNode> T readValueAsTree() {
		return objectReadContext().readTree(this);
	}

}
