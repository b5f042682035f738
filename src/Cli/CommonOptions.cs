using System.CommandLine;
using System.CommandLine.Parsing;
using System.Globalization;
using System.Text.RegularExpressions;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cli;

/// <summary>Options that several commands have, and the kinds of values that they take.</summary>
internal static partial class CommonOptions
{
    private static readonly TimeSpan LongestDuration = TimeSpan.FromDays(1);

    public static Option<string?> TokenFile() =>
        new("--token-file")
        {
            HelpName = "FILE",
            Description = "A private file that holds the token. Default: DRYADNET_TOKEN, or the file DRYADNET_TOKEN_FILE.",
        };

    public static Option<bool> InsecureNoTls() =>
        new("--insecure-no-tls")
        {
            Description =
                "Allow http:// beyond loopback. Whoever can listen on the network then learns the token, and can run code on the cluster.",
        };

    public static Option<string> Scratch() =>
        new("--scratch")
        {
            HelpName = "DIR",
            Description = "Where channels and spilled data go; best a fast local disk.",
            DefaultValueFactory = _ => Path.GetTempPath(),
        };

    public static Option<TimeSpan> Lease() =>
        Duration("--lease", "15s", TimeSpan.FromMilliseconds(100), "How long a worker may miss its heartbeats before it is given up.");

    public static Option<LogLevel> Logging(LogLevel usual) =>
        new("--log-level") { Description = "The least that is logged to standard error.", DefaultValueFactory = _ => usual };

    public static Option<int?> Count(string name, int most, string description) =>
        new(name)
        {
            HelpName = "N",
            Description = description,
            CustomParser = result =>
                int.TryParse(result.Tokens[0].Value, CultureInfo.InvariantCulture, out int count) && count >= 1 && count <= most
                    ? count
                    : Refuse<int?>(result, $"{name} takes a whole number from 1 to {most}."),
        };

    public static Option<long?> Size(string name, string description) =>
        new(name)
        {
            HelpName = "SIZE",
            Description = description,
            CustomParser = result =>
                ParseSize(result.Tokens[0].Value) ?? Refuse<long?>(result, $"{name} takes a size such as 512MB or 8GB."),
        };

    public static Option<TimeSpan> Duration(string name, string usual, TimeSpan least, string description) =>
        new(name)
        {
            HelpName = "TIME",
            Description = description,
            DefaultValueFactory = _ => ParseDuration(usual)!.Value,
            CustomParser = result =>
                ParseDuration(result.Tokens[0].Value) is { } time && time >= least
                    ? time
                    : Refuse<TimeSpan>(result, $"{name} takes a time such as 500ms, 30s or 5m, from {least.TotalMilliseconds}ms to a day."),
        };

    /// <summary>
    /// Logs to standard error. The libraries' own messages are left out unless debugging: they tell of every call that ends early.
    /// </summary>
    public static ILoggerFactory CreateLoggers(LogLevel level) =>
        LoggerFactory.Create(logging =>
            logging
                .SetMinimumLevel(level <= LogLevel.Debug ? level : LogLevel.Critical)
                .AddFilter("DryadNet", level)
                .AddConsole(console => console.LogToStandardErrorThreshold = LogLevel.Trace)
                .AddSimpleConsole(console => (console.SingleLine, console.TimestampFormat) = (true, "HH:mm:ss "))
        );

    /// <summary>Units are powers of 1,024, with or without the i.</summary>
    private static long? ParseSize(string text)
    {
        Match match = SizePattern().Match(text);
        double bytes = NumberIn(match) * Math.Pow(1024, " KMGT".IndexOf(match.Groups[2].Value, StringComparison.OrdinalIgnoreCase));
        return bytes is >= 1 and <= 1L << 50 ? (long)bytes : null;
    }

    private static TimeSpan? ParseDuration(string text)
    {
        // The form in which the help shows a default.
        if (TimeSpan.TryParseExact(text, @"hh\:mm\:ss", CultureInfo.InvariantCulture, out TimeSpan time))
        {
            return time;
        }

        Match match = DurationPattern().Match(text);
        double seconds =
            NumberIn(match)
            * match.Groups[2].Value switch
            {
                "ms" => 0.001,
                "m" => 60,
                "h" => 3600,
                _ => 1,
            };
        return seconds <= LongestDuration.TotalSeconds ? TimeSpan.FromSeconds(seconds) : null;
    }

    private static double NumberIn(Match match) =>
        match.Success ? double.Parse(match.Groups[1].Value, CultureInfo.InvariantCulture) : double.NaN;

    private static T Refuse<T>(ArgumentResult result, string message)
    {
        result.AddError(message);
        return default!;
    }

    [GeneratedRegex(@"^([0-9]+(?:\.[0-9]+)?) ?(?:([KMGT])I?)?B?$", RegexOptions.IgnoreCase | RegexOptions.CultureInvariant)]
    private static partial Regex SizePattern();

    [GeneratedRegex(@"^([0-9]+(?:\.[0-9]+)?)(ms|s|m|h)?$")]
    private static partial Regex DurationPattern();
}
