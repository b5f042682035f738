using System.Globalization;
using Microsoft.AspNetCore.Http;

namespace DryadNet.Monitoring;

/// <summary>The choices in the query string of a page's address, such as a filter or the part of the timeline that is shown.</summary>
internal sealed class PageQuery(IQueryCollection query)
{
    private static readonly string[] Known = ["from", "to", "workers", "page", "show", "paused", "q", "state"];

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
