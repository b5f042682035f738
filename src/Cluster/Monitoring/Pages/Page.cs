using System.Globalization;
using Microsoft.AspNetCore.Http;

namespace DryadNet.Monitoring;

/// <summary>What goes inside the <see cref="Layout"/>.</summary>
internal sealed record Page(string Title, Html Body)
{
    public int Status { get; init; } = StatusCodes.Status200OK;

    /// <summary>Whether it may change, so that the browser loads it again and again.</summary>
    public bool IsLive { get; init; }

    /// <summary>Whether the visitor has not shown the token, and is to learn nothing.</summary>
    public bool IsPublic { get; init; }

    public static Page Notice(int status, string title, string text) =>
        new(title, $"""<section class="card narrow"><h1>{title}</h1><p>{text}</p></section>""") { Status = status };
}

/// <summary>The choices in a page's address.</summary>
internal sealed class PageQuery(IQueryCollection query)
{
    private static readonly string[] Known = ["from", "to", "workers", "page", "show", "paused"];

    public string? this[string name] => query[name].FirstOrDefault();

    public double? Number(string name) =>
        double.TryParse(this[name], CultureInfo.InvariantCulture, out double number) && number is >= 0 and <= 1e9 ? number : null;

    /// <summary>The address of the same page with other choices. Null takes one away.</summary>
    public string With(params (string Name, object? Value)[] changes)
    {
        Dictionary<string, string?> values = Known.ToDictionary(name => name, name => this[name]);
        foreach ((string name, object? value) in changes)
        {
            values[name] = value is null ? null : Convert.ToString(value, CultureInfo.InvariantCulture);
        }

        return QueryString.Create(values.Where(pair => pair.Value is not null)).Value is { Length: > 0 } text ? text : "?";
    }
}
