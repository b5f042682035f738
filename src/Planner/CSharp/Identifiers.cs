using System.Globalization;
using System.Text;

namespace DryadNet.Planner.CSharp;

/// <summary>
/// Spells any metadata name as a C# identifier. A character that C# does not allow becomes <see cref="EscapeMark"/> and
/// four hexadecimal digits, which the compiler turns back after parsing.
/// </summary>
internal static class Identifiers
{
    /// <summary>A letter to C#, though it looks like an exclamation mark.</summary>
    public const char EscapeMark = '\u01C3';

    private static readonly HashSet<string> Keywords = new(
        (
            "abstract as base bool break byte case catch char checked class const continue decimal default delegate do double else enum "
            + "event explicit extern false finally fixed float for foreach goto if implicit in int interface internal is lock long "
            + "namespace new null object operator out override params private protected public readonly ref return sbyte sealed short "
            + "sizeof stackalloc static string struct switch this throw true try typeof uint ulong unchecked unsafe ushort using "
            + "virtual void volatile while await __arglist __makeref __reftype __refvalue"
        ).Split(' '),
        StringComparer.Ordinal
    );

    public static string Escape(string name)
    {
        if (Keywords.Contains(name))
        {
            return "@" + name;
        }

        var text = new StringBuilder(name.Length);
        foreach (char c in name)
        {
            if (c == '_' || (char.IsLetter(c) && c != EscapeMark) || (char.IsAsciiDigit(c) && text.Length > 0))
            {
                text.Append(c);
            }
            else
            {
                text.Append(EscapeMark).Append(((int)c).ToString("X4", CultureInfo.InvariantCulture));
            }
        }

        return text.ToString();
    }

    public static string Unescape(string identifier)
    {
        string[] parts = identifier.Split(EscapeMark);
        return parts[0]
            + string.Concat(
                parts
                    .Skip(1)
                    .Select(part => (char)int.Parse(part.AsSpan(0, 4), NumberStyles.HexNumber, CultureInfo.InvariantCulture) + part[4..])
            );
    }

    /// <summary>The ASCII letters and digits of a name, for building a readable identifier from it.</summary>
    public static string Hint(string? name)
    {
        var text = new StringBuilder();
        foreach (char c in name ?? "")
        {
            if (char.IsAsciiLetter(c) || (char.IsAsciiDigit(c) && text.Length > 0))
            {
                text.Append(c);
            }
        }

        return text.ToString();
    }

    /// <summary>Whether the code is only a variable or a chain of members, which needs no parentheses.</summary>
    public static bool IsPath(string code)
    {
        foreach (char c in code)
        {
            if (!char.IsLetterOrDigit(c) && c is not ('_' or '.' or '@'))
            {
                return false;
            }
        }

        return true;
    }
}
