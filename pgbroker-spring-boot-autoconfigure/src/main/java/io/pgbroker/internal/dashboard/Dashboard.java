package io.pgbroker.internal.dashboard;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobGroups;
import io.pgbroker.JobSchedules;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.internal.admin.Commands;
import io.pgbroker.internal.admin.JobInspector;
import io.pgbroker.internal.admin.Parameters;
import io.pgbroker.internal.dashboard.Guard.Visitor;
import io.pgbroker.internal.tenancy.Tenants;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaTypeFactory;
import org.springframework.http.server.RequestPath;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerRequest;
import org.springframework.web.servlet.function.ServerResponse;

/**
 * The routes under {@code /pgbroker}. They write their own responses, so the
 * application's views, converters and error handlers play no part.
 */
public final class Dashboard {

	private static final Log logger = LogFactory.getLog(Dashboard.class);

	private static final String PATH = "/pgbroker";

	private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

	private static final List<String> ASSETS = List.of("dashboard.css", "pages.css", "dashboard.js", "actions.js",
			"charts.js", "live.js", "morph.js", "icon.svg", "uplot/uPlot.iife.min.js", "uplot/uPlot.min.css");

	private final Templates templates = new Templates();

	private final Guard guard;

	private final List<Page> pages;

	private final Commands commands;

	private final Tenants tenants;

	private final InstantSource clock;

	public Dashboard(Guard guard, JobAdmin admin, JobGroups groups, JobSchedules schedules,
			@Nullable OutboxAdmin outbox, Commands commands, Tenants tenants, JobInspector inspector,
			InstantSource clock) {
		this.guard = guard;
		this.pages = List.of(new OverviewPage(admin), new TypePage(admin), new QueuePage(admin), new JobsPage(admin),
				new JobPage(admin, inspector), new GroupsPage(admin, groups), new SchedulesPage(schedules, tenants),
				new NodesPage(admin), new OutboxPage(outbox));
		this.commands = commands;
		this.tenants = tenants;
		this.clock = clock;
	}

	public RouterFunction<ServerResponse> routes() {
		RouterFunctions.Builder routes = RouterFunctions.route();
		ASSETS.forEach((name) -> routes.GET(PATH + "/" + name, (request) -> asset(name)));
		this.pages.forEach((page) -> page.routes().forEach((path, content) -> {
			routes.GET(PATH + path, (request) -> show(request, content));
			routes.GET(PATH + path + "/", (request) -> show(request, content));
		}));
		return routes.GET(PATH + "/preview/jobs/{verb}", this::preview)
			.POST(PATH + "/{subject}/{verb}", this::change)
			.build();
	}

	private ServerResponse show(ServerRequest request, Function<Parameters, View> content) {
		Visitor visitor = this.guard.visitor();
		return guarded(visitor, Permission.READ,
				() -> render(request, visitor, content.apply(parameters(request, request.pathVariables()))),
				(problem) -> render(request, visitor, problem));
	}

	private ServerResponse preview(ServerRequest request) {
		return answer(this.guard.visitor(),
				() -> this.commands.preview(request.pathVariable("verb"), parameters(request, Map.of())));
	}

	private ServerResponse change(ServerRequest request) {
		if (!Guard.isFromOurPage(request)) {
			return json(HttpStatus.FORBIDDEN,
					Map.of("problem", "The request has no valid CSRF token. Reload the page."));
		}
		Visitor visitor = this.guard.visitor();
		return answer(visitor, () -> this.commands.execute(Objects.requireNonNullElse(visitor.name(), "anonymous"),
				request.pathVariable("subject"), request.pathVariable("verb"), parameters(request, Map.of())));
	}

	private ServerResponse answer(Visitor visitor, Supplier<Object> work) {
		return guarded(visitor, Permission.WRITE, () -> json(HttpStatus.OK, work.get()),
				(problem) -> json(problem.status(), problem.model()));
	}

	private ServerResponse guarded(Visitor visitor, Permission needed, Supplier<ServerResponse> work,
			Function<View, ServerResponse> refusal) {
		if (visitor.permission().compareTo(needed) < 0) {
			return refusal.apply((visitor.name() == null)
					? View.problem(HttpStatus.UNAUTHORIZED, "Log in to the application first.")
					: View.problem(HttpStatus.FORBIDDEN, "This takes the authority "
							+ ((needed == Permission.READ) ? this.guard.readAuthority() : this.guard.writeAuthority())
							+ "."));
		}
		try {
			if (!visitor.operator() && this.tenants.isUnresolved()) {
				return refusal
					.apply(View.problem(HttpStatus.FORBIDDEN, "This request has no tenant, so it takes the authority "
							+ this.guard.operatorAuthority() + "."));
			}
			return visitor.operator() ? this.tenants.callAsOperator(work) : work.get();
		}
		catch (IllegalArgumentException | IllegalStateException ex) {
			return refusal.apply(View.problem(HttpStatus.BAD_REQUEST, String.valueOf(ex.getMessage())));
		}
		catch (DataAccessException ex) {
			logger.warn("The dashboard could not use the database", ex);
			return refusal.apply(View.problem(HttpStatus.SERVICE_UNAVAILABLE,
					"The database gave no answer. The application's log says why."));
		}
	}

	private static Parameters parameters(ServerRequest request, Map<String, String> fromPath) {
		Map<String, String> given = new LinkedHashMap<>(request.params().toSingleValueMap());
		// Spring Security's token may come as a parameter.
		given.remove("_csrf");
		given.putAll(fromPath);
		return new Parameters(given);
	}

	private ServerResponse render(ServerRequest request, Visitor visitor, View page) {
		// With the context's path, and any that the DispatcherServlet is mapped to.
		RequestPath path = request.requestPath();
		String base = path.value().substring(0, path.value().length() - path.pathWithinApplication().value().length())
				+ PATH;
		HttpHeaders headers = new HttpHeaders();
		boolean writer = visitor.permission() == Permission.WRITE;
		Map<String, Object> frame = new HashMap<>(Map.of("base", base, "writer", writer, "user",
				Objects.requireNonNullElse(visitor.name(), ""), "tokens",
				JsonMapper.shared().writeValueAsString(writer ? Guard.tokens(request, base, headers) : Map.of())));
		if (!page.isProblem()) {
			frame.putAll(Map.of("everyTenant", this.tenants.scope() == null, "currentTenant",
					Objects.requireNonNullElse(this.tenants.current(), "")));
		}
		// A problem may be that the database is away, or that the visitor has no access.
		Instant now = page.isProblem() ? Instant.now() : this.clock.instant();
		return respond(page.status(), "text/html;charset=UTF-8", headers,
				this.templates.render(page, frame, now).getBytes(StandardCharsets.UTF_8));
	}

	private static ServerResponse json(HttpStatus status, Object body) {
		return respond(status, "application/json", new HttpHeaders(), JsonMapper.shared().writeValueAsBytes(body));
	}

	private static ServerResponse asset(String name) throws IOException {
		HttpHeaders headers = new HttpHeaders();
		headers.setCacheControl("private, max-age=300");
		return respond(HttpStatus.OK, MediaTypeFactory.getMediaType(name).orElseThrow() + ";charset=UTF-8", headers,
				Templates.file(name).getContentAsByteArray());
	}

	private static ServerResponse respond(HttpStatus status, String type, HttpHeaders headers, byte[] body) {
		headers.putIfAbsent(HttpHeaders.CACHE_CONTROL, List.of("no-store"));
		return ServerResponse.status(status)
			.headers((all) -> all.addAll(headers))
			.header("Content-Security-Policy", POLICY)
			.header("X-Content-Type-Options", "nosniff")
			.header("Referrer-Policy", "same-origin")
			.build((request, response) -> {
				response.setContentType(type);
				response.setContentLength(body.length);
				response.getOutputStream().write(body);
				return null;
			});
	}

}
