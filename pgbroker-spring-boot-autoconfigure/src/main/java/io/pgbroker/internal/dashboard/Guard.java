package io.pgbroker.internal.dashboard;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

import jakarta.servlet.http.Cookie;
import org.jspecify.annotations.Nullable;

import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseCookie;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.util.ClassUtils;
import org.springframework.web.servlet.function.ServerRequest;

/**
 * Decides who a request is from, and what they may do. It adds no rule to Spring Security
 * and relies on none: it only asks who has logged in, and has a CSRF token of its own.
 */
public record Guard(String readAuthority, String writeAuthority, String operatorAuthority, Permission anonymous) {

	private static final boolean HAS_SECURITY = ClassUtils.isPresent("org.springframework.security.web.csrf.CsrfToken",
			Guard.class.getClassLoader());

	private static final String COOKIE = "pgbroker-csrf";

	private static final String HEADER = "X-PgBroker-Token";

	Visitor visitor() {
		Visitor user = HAS_SECURITY ? SpringSecurity.visitor(this) : null;
		return (user != null) ? user : new Visitor(null, this.anonymous, false);
	}

	/**
	 * Return the headers that a page's script must send with a change, and give the
	 * browser its cookie if it has none.
	 */
	static Map<String, String> tokens(ServerRequest request, String base, HttpHeaders response) {
		String token = cookie(request).orElseGet(() -> {
			String fresh = UUID.randomUUID().toString();
			response.add(HttpHeaders.SET_COOKIE,
					ResponseCookie.from(COOKIE, fresh)
						.path(base)
						.httpOnly(true)
						.sameSite("Lax")
						.secure(request.servletRequest().isSecure())
						.build()
						.toString());
			return fresh;
		});
		Map<String, String> tokens = new HashMap<>(Map.of(HEADER, token));
		if (HAS_SECURITY) {
			// Spring Security's filter, if the application has it on, checks its own
			// first.
			tokens.putAll(SpringSecurity.token(request));
		}
		return tokens;
	}

	static boolean isFromOurPage(ServerRequest request) {
		String site = request.headers().firstHeader("Sec-Fetch-Site");
		byte[] sent = String.valueOf(request.headers().firstHeader(HEADER)).getBytes(StandardCharsets.UTF_8);
		return (site == null || site.equals("same-origin")) && cookie(request)
			.filter((token) -> MessageDigest.isEqual(token.getBytes(StandardCharsets.UTF_8), sent))
			.isPresent();
	}

	private static Optional<String> cookie(ServerRequest request) {
		return Optional.ofNullable(request.cookies().getFirst(COOKIE))
			.map(Cookie::getValue)
			.filter((token) -> token.length() == 36);
	}

	/**
	 * Someone who asks for a page.
	 *
	 * @param name {@code null} if they have not logged in
	 * @param operator whether they see all tenants
	 */
	record Visitor(@Nullable String name, Permission permission, boolean operator) {
	}

	/**
	 * Keeps Spring Security's classes from loading where they are absent.
	 */
	private static final class SpringSecurity {

		static Map<String, String> token(ServerRequest request) {
			return (request.attribute(CsrfToken.class.getName()).orElse(null) instanceof CsrfToken csrf)
					? Map.of(csrf.getHeaderName(), csrf.getToken()) : Map.of();
		}

		static @Nullable Visitor visitor(Guard guard) {
			Authentication user = SecurityContextHolder.getContext().getAuthentication();
			if (user == null || !new AuthenticationTrustResolverImpl().isAuthenticated(user)) {
				return null;
			}
			Set<String> authorities = AuthorityUtils.authorityListToSet(user.getAuthorities());
			Permission granted = authorities.contains(guard.writeAuthority) ? Permission.WRITE
					: authorities.contains(guard.readAuthority) ? Permission.READ : Permission.NONE;
			return new Visitor(user.getName(), Collections.max(List.of(granted, guard.anonymous)),
					authorities.contains(guard.operatorAuthority));
		}

	}

}
