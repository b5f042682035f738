using System.Net;
using DryadNet.Cluster;
using DryadNet.Protocol;
using DryadNet.Recording;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.Extensions.Logging;

namespace DryadNet.Monitoring;

/// <summary>The settings of a <see cref="BrowserServer"/>.</summary>
/// <param name="Endpoint">Where it listens; port 0 takes a free one.</param>
/// <param name="Certificate">Null serves without TLS.</param>
/// <param name="Token">What a visitor must know.</param>
/// <param name="Hosts">The names by which it may be called, besides addresses and localhost.</param>
internal sealed record BrowserOptions(IPEndPoint Endpoint, ServerCertificate? Certificate, ClusterToken Token, string[] Hosts);

/// <summary>
/// Serves the job browser. It has a port of its own, since browsers do not speak the HTTP/2 without TLS that gRPC uses on loopback.
/// </summary>
internal sealed class BrowserServer(WebServer server) : IAsyncDisposable
{
    public int Port => server.Port;

    /// <param name="options">Where and for whom.</param>
    /// <param name="feed">What it shows.</param>
    /// <param name="option">The option that chose the address, for the message if that is taken.</param>
    /// <param name="logs">For the web server's own messages.</param>
    public static async Task<BrowserServer> StartAsync(BrowserOptions options, JobFeed feed, string option, ILoggerFactory logs)
    {
        var gate = new BrowserGate(options.Token, options.Hosts);
        WebApplication application = WebServer.CreateBuilder(options.Endpoint, options.Certificate, HttpProtocols.Http1, logs).Build();
        application.Run(async context => await SendAsync(context, feed, await AnswerAsync(context, gate, feed)));
        return new BrowserServer(await WebServer.StartAsync(application, options.Endpoint, option));
    }

    public ValueTask DisposeAsync() => server.DisposeAsync();

    private static async Task<WebPage> AnswerAsync(HttpContext context, BrowserGate gate, JobFeed feed)
    {
        HttpRequest request = context.Request;
        if (!gate.KnowsHost(request))
        {
            const string advice = "The job browser does not answer to this name. Use its address, or start the head with --ui-host NAME.";
            return WebPage.Notice(StatusCodes.Status421MisdirectedRequest, "Unknown host", advice) with { IsPublic = true };
        }

        bool isPost = HttpMethods.IsPost(request.Method);
        if (request.Path == BrowserGate.SignInPath)
        {
            // After a wrong token this is the address that the visitor is at, and may reload or bookmark.
            string next = request.Query["next"] is [{ } address] && IsOwnPage(address) ? address : "/";
            return (isPost ? await gate.SignInAsync(context) : gate.Admits(context))
                ? Redirect(context, next)
                : SignInPage.Render(next, wasRefused: isPost);
        }

        if (request.Path == BrowserGate.SignOutPath)
        {
            if (isPost)
            {
                gate.SignOut(context);
            }

            return Redirect(context, "/");
        }

        try
        {
            return !gate.Admits(context) ? SignInPage.Render(request.Path + request.QueryString, wasRefused: false)
                : HttpMethods.IsGet(request.Method) ? await RouteAsync(request, feed) ?? NotFound()
                : WebPage.Notice(StatusCodes.Status405MethodNotAllowed, "Read-only", "The job browser changes nothing.");
        }
        catch (DryadException exception)
        {
            return WebPage.Notice(StatusCodes.Status503ServiceUnavailable, "Not available", exception.Message) with { IsLive = true };
        }
    }

    /// <summary>Whether the address is a plain path on this server, with any query string that a header can carry.</summary>
    private static bool IsOwnPage(string address) =>
        address.Split('?')[0] is (['/'] or ['/', not '/', ..]) and var path
        && path.All(c => char.IsAsciiLetterOrDigit(c) || c == '/')
        && !address.AsSpan().ContainsAnyExceptInRange('!', '~');

    private static WebPage Redirect(HttpContext context, string address)
    {
        context.Response.Headers.Location = address;
        return WebPage.Notice(StatusCodes.Status303SeeOther, "See other", "") with { IsPublic = true };
    }

    private static WebPage NotFound() =>
        WebPage.Notice(StatusCodes.Status404NotFound, "Not found", "There is no such page. The logs of old jobs are removed after a time.");

    private static async Task<WebPage?> RouteAsync(HttpRequest request, JobFeed feed)
    {
        var query = new PageQuery(request.Query);
        switch (request.Path.Value!.Split('/', StringSplitOptions.RemoveEmptyEntries))
        {
            case []:
                return JobListPage.Render(await feed.Jobs(), query);
            case ["workers"] when feed.Workers is { } workers:
                return WorkerListPage.Render(await workers());
            case ["jobs", string id, .. string[] rest] when await feed.Log(id) is { } log:
                var job = RecordedJob.Read(log);
                return rest switch
                {
                    [] => JobPage.Render(job, query, feed.HeadAddress?.Invoke(request.Host.Host)),
                    ["attempts"] => JobPage.Attempts(job, query),
                    ["code"] => JobPage.Code(job),
                    ["stages", string label] when job.Stages.Find(stage => stage.Label == label) is { } stage => StagePage.Render(
                        job,
                        stage,
                        query
                    ),
                    ["attempts", string serial] when job.Attempts.Find(one => $"{one.Start.Attempt}" == serial) is { } attempt =>
                        AttemptPage.Render(job, attempt),
                    _ => null,
                };
            default:
                return null;
        }
    }

    private static Task SendAsync(HttpContext context, JobFeed feed, WebPage page)
    {
        HttpResponse response = context.Response;
        response.StatusCode = page.Status;
        response.ContentType = "text/html; charset=utf-8";
        response.Headers.ContentSecurityPolicy = Layout.Policy;
        response.Headers.XContentTypeOptions = "nosniff";
        response.Headers.CacheControl = "no-store";
        response.Headers["Referrer-Policy"] = "no-referrer";
        return response.WriteAsync(Layout.Render(page, feed, new PageQuery(context.Request.Query)).ToString());
    }
}
