using System.Globalization;

namespace LogMining;

/// <summary>Three days on which 250 clients each make 10 visits of 10 requests. One line in a thousand is cut short.</summary>
internal static class MadeUpLog
{
    public const long Lines = 3 * 250 * 10 * 10;

    private static readonly DateTime FirstDay = new(2025, 3, 1);

    public static string Line(long number)
    {
        (long visit, long request) = Math.DivRem(number, 10);
        (long round, long client) = Math.DivRem(visit, 250);
        DateTime time = FirstDay.AddHours(2.4 * round).AddSeconds((20 * client) + (45 * request));
        string reply = (number % 23) switch
        {
            0 => "404 512",
            1 or 2 => "304 -",
            _ => $"200 {1000 + (number * 7919 % 50_000)}",
        };
        string line = string.Create(
            CultureInfo.InvariantCulture,
            $"192.0.2.{client + 1} - - [{time:dd/MMM/yyyy:HH:mm:ss} +0000] \"GET /pages/{number % 97} HTTP/1.1\" {reply}"
        );
        return number % 1000 == 999 ? line[..30] : line;
    }
}
