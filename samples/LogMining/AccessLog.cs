using System.Globalization;
using System.Text.RegularExpressions;
using DryadNet;

namespace LogMining;

internal readonly record struct Request(string Client, DateTime Time, string Page, int Status, long? Bytes);

internal sealed record Rejected(string File, long Line, string Reason, string Text);

/// <summary>The common log format of Apache and nginx. What follows the size, as in the combined format, is not read.</summary>
internal static partial class AccessLog
{
    private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

    [GeneratedRegex(
        """^(?<client>\S+) \S+ \S+ \[(?<time>[^\]]*)\] "(?<request>([^"\\]|\\.)*)" (?<status>[0-9]{3}) (?<size>[0-9]{1,12}|-)(\s|$)""",
        RegexOptions.ExplicitCapture
    )]
    private static partial Regex Format { get; }

    /// <summary>Each line is judged alone. The attribute says so, and lets all cores parse at once.</summary>
    [Homomorphic]
    public static IEnumerable<ForkItem<Request, Rejected>> Parse(IEnumerable<Sourced<string>> lines) =>
        lines.Where(line => !string.IsNullOrWhiteSpace(line.Value)).Select(ParseLine);

    private static ForkItem<Request, Rejected> ParseLine(Sourced<string> line)
    {
        Match match = Format.Match(line.Value);
        if (!match.Success)
        {
            return Reject("Not in the log format");
        }

        if (!DateTimeOffset.TryParseExact(Field("time"), "dd/MMM/yyyy:HH:mm:ss zzz", Invariant, DateTimeStyles.None, out var time))
        {
            return Reject("Not a valid time");
        }

        return ForkItem<Request, Rejected>.First(
            new Request(
                Field("client"),
                time.UtcDateTime,
                Field("request").Split(' ') is [_, string page, ..] ? page : "",
                int.Parse(Field("status"), Invariant),
                Field("size") == "-" ? null : long.Parse(Field("size"), Invariant)
            )
        );

        string Field(string name) => match.Groups[name].Value;

        ForkItem<Request, Rejected> Reject(string reason) =>
            ForkItem<Request, Rejected>.Second(new Rejected(line.Uri, line.Position, reason, line.Value));
    }
}
