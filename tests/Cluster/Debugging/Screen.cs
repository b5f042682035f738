using System.Text;
using System.Text.RegularExpressions;

namespace DryadNet.Cluster.Tests;

/// <summary>What a wide terminal shows after it was sent some text.</summary>
internal static partial class Screen
{
    public static string[] Of(string sent)
    {
        List<StringBuilder> rows = [new()];
        (int column, int saved) = (0, 0);
        foreach (string token in Tokens().Matches(sent).Select(match => match.Value))
        {
            StringBuilder row = rows[^1];
            switch (token)
            {
                case "\n":
                    rows.Add(new StringBuilder());
                    column = 0;
                    break;
                case "\r":
                    column = 0;
                    break;
                case "\e7":
                    saved = column;
                    break;
                case "\e8":
                    column = saved;
                    break;
                case "\e[K":
                    row.Length = Math.Min(row.Length, column);
                    break;
                case [not '\e' and char letter]:
                    row.Append(' ', Math.Max(0, column + 1 - row.Length))[column++] = letter;
                    break;
            }
        }

        return [.. rows.Select(row => row.ToString())];
    }

    [GeneratedRegex(@"\e\[[?0-9;]*[A-Za-z]|\e[^\[]|[^\e]")]
    private static partial Regex Tokens();
}
