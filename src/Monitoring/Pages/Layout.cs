using System.Security.Cryptography;
using System.Text;

namespace DryadNet.Monitoring;

/// <summary>The frame of every page. A page is one response: its style is inside it, and so is the script of a live page.</summary>
internal static class Layout
{
    private const string Logo =
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24'><g fill='#2fbf8f' stroke='#2fbf8f' stroke-width='1.8'>"
        + "<path d='M4 6l8 8 8-8M12 4v16' fill='none'/><circle cx='4' cy='6' r='2'/><circle cx='12' cy='3.5' r='2'/>"
        + "<circle cx='20' cy='6' r='2'/><circle cx='12' cy='20' r='2.5'/></g></svg>";

    private static readonly string LogoAddress = $"data:image/svg+xml,{Uri.EscapeDataString(Logo)}";
    private static readonly Html Style = Read("browser.css");
    private static readonly Html Script = Read("live.js");

    /// <summary>The Content-Security-Policy. It allows that style and that script by their hashes, and requests only to this server.</summary>
    public static string Policy { get; } =
        $"default-src 'none'; style-src '{HashOf(Style)}'; img-src data:; script-src '{HashOf(Script)}'; connect-src 'self'; "
        + "form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

    public static Html Render(WebPage page, JobFeed feed, PageQuery query)
    {
        bool refreshes = page.IsLive && query["paused"] is null;
        Html live = refreshes
            ? Html.Of($"""<a class="live on" href="{query.With(("paused", 1))}" title="Stop updating this page">Live</a>""")
            : Html.Of($"""<a class="live" href="{query.With(("paused", null))}" title="Update this page as it changes">Paused</a>""");
        Html navigation = $"""
            <nav><a href="/">Jobs</a>{Html.If(feed.Workers is not null, $"<a href=\"/workers\">Workers</a>")}</nav>
            <span class="source">{feed.Name}</span>{Html.If(page.IsLive, live)}
            <form class="sign-out" method="post" action="{BrowserGate.SignOutPath}"><button>Sign out</button></form>
            """;
        Html updating = $"""<script>{Script}</script><noscript><meta http-equiv="refresh" content="5"></noscript>""";
        Html unreachable = $"""
            <p id="unreachable" class="banner" role="alert" hidden>{feed.Server} has stopped, or cannot be reached. This page shows what it
            last reported, and goes on when it is back.</p>
            """;
        return $"""
            <!DOCTYPE html>
            <html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
            {Html.If(refreshes, updating)}
            <title>{page.Title} · DryadNet</title><link rel="icon" href="{LogoAddress}"><style>{Style}</style></head>
            <body><header><a class="brand" href="/"><img src="{LogoAddress}" alt="">DryadNet</a>{Html.If(
                !page.IsPublic,
                navigation
            )}</header>
            {Html.If(refreshes, unreachable)}<main>{page.Body}</main></body></html>
            """;
    }

    private static string HashOf(Html text) => $"sha256-{Convert.ToBase64String(SHA256.HashData(Encoding.UTF8.GetBytes(text.ToString())))}";

    private static Html Read(string resource)
    {
        using var reader = new StreamReader(typeof(Layout).Assembly.GetManifestResourceStream(resource)!);
        Html text = $"";

        // A browser turns other line ends into these before it takes the hash.
        text.AppendLiteral(reader.ReadToEnd().ReplaceLineEndings("\n"));
        return text;
    }
}
