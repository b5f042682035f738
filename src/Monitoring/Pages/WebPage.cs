using Microsoft.AspNetCore.Http;

namespace DryadNet.Monitoring;

/// <summary>What goes inside the <see cref="Layout"/>.</summary>
internal sealed record WebPage(string Title, Html Body)
{
    public int Status { get; init; } = StatusCodes.Status200OK;

    /// <summary>Whether it may change, so that the web browser keeps it up to date.</summary>
    public bool IsLive { get; init; }

    /// <summary>Whether the visitor has not shown the token, and is to learn nothing.</summary>
    public bool IsPublic { get; init; }

    public static WebPage Notice(int status, string title, string text) =>
        new(title, $"""<section class="card narrow"><h1>{title}</h1><p>{text}</p></section>""") { Status = status };
}
