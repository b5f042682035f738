using System.Globalization;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace DryadNet.Vertex;

/// <summary>
/// The regular expressions of a thread. A <see cref="Regex"/> keeps one matcher, and makes a new one for each call while another thread has
/// that, so threads do not share them. One that has been used often enough to repay it is compiled.
/// </summary>
internal static class Patterns
{
    private const int MostKept = 32;
    private const int UsesBeforeCompiling = 20_000;

    [ThreadStatic]
    private static List<Entry>? _entries;

    /// <summary>What the static methods of <see cref="Regex"/> would use.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static Regex For(string pattern, RegexOptions options)
    {
        // The culture decides which letters match when case is ignored.
        CultureInfo culture = CultureInfo.CurrentCulture;
        List<Entry> entries = _entries ??= [];
        foreach (Entry entry in entries)
        {
            if (entry.Options == options && entry.Pattern == pattern && entry.Culture.Equals(culture))
            {
                return ++entry.Uses == UsesBeforeCompiling
                    ? entry.Regex = new Regex(pattern, options | RegexOptions.Compiled)
                    : entry.Regex;
            }
        }

        entries.Insert(0, new Entry(pattern, options, culture) { Regex = new Regex(pattern, options) });
        entries.RemoveRange(Math.Min(entries.Count, MostKept), Math.Max(entries.Count - MostKept, 0));
        return entries[0].Regex;
    }

    private sealed record Entry(string Pattern, RegexOptions Options, CultureInfo Culture)
    {
        public required Regex Regex { get; set; }

        public long Uses { get; set; }
    }
}
