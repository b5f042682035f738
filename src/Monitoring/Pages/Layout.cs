using System.Security.Cryptography;
using System.Text;

namespace DryadNet.Monitoring;

/// <summary>The frame of every page. A page is one response: its style is inside it, and it has no script.</summary>
internal static class Layout
{
    private const int RefreshSeconds = 2;

    private const string Logo =
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24'><g fill='#2fbf8f' stroke='#2fbf8f' stroke-width='1.8'>"
        + "<path d='M4 6l8 8 8-8M12 4v16' fill='none'/><circle cx='4' cy='6' r='2'/><circle cx='12' cy='3.5' r='2'/>"
        + "<circle cx='20' cy='6' r='2'/><circle cx='12' cy='20' r='2.5'/></g></svg>";

    private static readonly string LogoAddress = $"data:image/svg+xml,{Uri.EscapeDataString(Logo)}";
    private static readonly Html Style = ReadStyle();

    /// <summary>By which the Content-Security-Policy allows that style and no other.</summary>
    public static string StyleHash { get; } = $"sha256-{Convert.ToBase64String(SHA256.HashData(Encoding.UTF8.GetBytes(Style.ToString())))}";

    public static Html Render(WebPage page, JobFeed feed, PageQuery query)
    {
        bool refreshes = page.IsLive && query["paused"] is null;
        Html live = refreshes
            ? Html.Of($"""<a class="live on" href="{query.With(("paused", 1))}" title="Stop reloading this page">Live</a>""")
            : Html.Of($"""<a class="live" href="{query.With(("paused", null))}" title="Reload this page as it changes">Paused</a>""");
        Html navigation = $"""
            <nav><a href="/">Jobs</a>{Html.If(feed.Workers is not null, $"<a href=\"/workers\">Workers</a>")}</nav>
            <span class="source">{feed.Name}</span>{Html.If(page.IsLive, live)}
            """;
        return $"""
            <!DOCTYPE html>
            <html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
            {Html.If(refreshes, $"<meta http-equiv=\"refresh\" content=\"{RefreshSeconds}\">")}
            <title>{page.Title} · DryadNet</title><link rel="icon" href="{LogoAddress}"><style>{Style}</style></head>
            <body><header><a class="brand" href="/"><img src="{LogoAddress}" alt="">DryadNet</a>{Html.If(
                !page.IsPublic,
                navigation
            )}</header>
            <main>{page.Body}</main></body></html>
            """;
    }

    private static Html ReadStyle()
    {
        using var reader = new StreamReader(typeof(Layout).Assembly.GetManifestResourceStream("browser.css")!);
        Html style = $"";

        // A browser turns other line ends into these before it takes the hash.
        style.AppendLiteral(reader.ReadToEnd().ReplaceLineEndings("\n"));
        return style;
    }
}
