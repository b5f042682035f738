using System.Buffers;
using System.Globalization;

namespace DryadNet.Storage.Mapping;

/// <summary>Rewrites a number as people and spreadsheets spell it into what the base library parses. It works in place.</summary>
internal static class NumberSpelling
{
    private const int FullWidthOffset = '０' - '0';

    private static readonly SearchValues<char> GroupSeparators = SearchValues.Create(", '\u00A0\u202F\u2019");
    private static readonly int[] Thousands = [3];
    private static readonly int[] Lakhs = [3, 2];

    /// <summary>Text that it cannot make sense of stays text that does not parse. The culture is null unless the user chose one.</summary>
    public static Span<char> Plain(Span<char> number, CultureInfo? culture)
    {
        foreach (ref char c in number)
        {
            c = c switch
            {
                '\u2212' => '-',
                >= '＋' and <= '９' => (char)(c - FullWidthOffset),
                _ => c,
            };
        }

        number = WithMinusFirst(number);
        if (culture?.NumberFormat is not { } format)
        {
            return WithoutEvidentGroups(number);
        }

        // Brackets may stand inside or outside the symbol.
        number = WithMinusFirst(WithoutSymbol(number, format.CurrencySymbol));
        return format is { NumberGroupSeparator: [char separator], NumberGroupSizes: [_, ..] sizes }
            ? WithoutGroups(number, separator, sizes)
            : number;
    }

    // Accountants put a negative amount in brackets, and SAP puts its minus sign last. A bare 2024- may be an open range of years.
    private static Span<char> WithMinusFirst(Span<char> number)
    {
        if (number is ['(', .., ')'] && !number.ContainsAny('-', '+'))
        {
            number[0] = '-';
            return number[..^1];
        }

        if (number is [>= '0' and <= '9', .., '-'] && number.ContainsAny('.', ','))
        {
            number[..^1].CopyTo(number[1..]);
            number[0] = '-';
        }

        return number;
    }

    // One comma with no point after it may be a decimal comma. Points are never groups here, or 1.500 in the next row would be misread.
    private static Span<char> WithoutEvidentGroups(Span<char> number)
    {
        int at = number.IndexOfAny(GroupSeparators);
        if (at < 0 || (number[at] == ',' && number.Count(',') == 1 && !number.Contains('.')))
        {
            return number;
        }

        char separator = number[at];
        Span<char> plain = WithoutGroups(number, separator, Thousands);
        return plain.Length == number.Length && separator == ',' ? WithoutGroups(number, separator, Lakhs) : plain;
    }

    private static Span<char> WithoutSymbol(Span<char> number, string symbol)
    {
        int sign = number is ['-' or '+', ..] ? 1 : 0;
        if (!number[sign..].StartsWith(symbol))
        {
            return number.EndsWith(symbol) ? number[..^symbol.Length].TrimEnd() : number;
        }

        int digits = number.Length - number[(sign + symbol.Length)..].TrimStart().Length;
        number[..sign].CopyTo(number[(digits - sign)..]);
        return number[(digits - sign)..];
    }

    // NumberStyles.AllowThousands takes a separator anywhere, so that 1,5 would be 15. Here each must stand where a group ends.
    private static Span<char> WithoutGroups(Span<char> number, char separator, int[] sizes)
    {
        int start = number is ['-' or '+', ..] ? 1 : 0;
        int end = start;
        while (end < number.Length && (char.IsAsciiDigit(number[end]) || IsSeparator(number[end])))
        {
            end++;
        }

        int group = 0,
            digits = 0;
        for (int i = end - 1; i >= start; i--)
        {
            digits++;
            if (IsSeparator(number[i]))
            {
                if (digits - 1 != sizes[Math.Min(group++, sizes.Length - 1)])
                {
                    return number;
                }

                digits = 0;
            }
        }

        if (group == 0 || digits == 0 || digits > sizes[Math.Min(group, sizes.Length - 1)] || number[start] == '0')
        {
            return number;
        }

        int length = 0;
        for (int i = 0; i < number.Length; i++)
        {
            if (i >= end || !IsSeparator(number[i]))
            {
                number[length++] = number[i];
            }
        }

        return number[..length];

        bool IsSeparator(char c) =>
            c == separator || (char.IsWhiteSpace(c) && char.IsWhiteSpace(separator)) || (c == '\'' && separator == '\u2019');
    }
}
