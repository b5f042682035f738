using System.Collections.Concurrent;
using System.Globalization;
using System.IO.Hashing;
using System.Runtime.InteropServices;

namespace DryadNet.Remote;

/// <summary>
/// How this process orders strings. Version numbers of ICU differ between most machines while the order does not, so the order
/// itself is compared, over the Latin, Greek and Cyrillic letters and a few words that languages treat differently.
/// </summary>
internal static class Collation
{
    private static readonly ConcurrentDictionary<string, ulong> Known = new();

    /// <summary>Whether the process runs without culture data, in which case capitals come before all small letters.</summary>
    public static bool IsInvariant => CultureInfo.InvariantCulture.CompareInfo.Compare("a", "B") > 0;

    public static ulong Fingerprint(string culture) =>
        Known.GetOrAdd(
            culture,
            static name =>
            {
                string[] probes =
                [
                    .. Letters(' ', '~'),
                    .. Letters('À', 'ķ'),
                    .. Letters('α', 'ω'),
                    .. Letters('Ѐ', 'џ'),
                    .. Letters('ぁ', 'こ'),
                    "aa",
                    "ae",
                    "ch",
                    "cz",
                    "ll",
                    "ss",
                    "co-op",
                    "coop",
                    "côte",
                    "coté",
                    "a10",
                    "a9",
                    "中",
                    "文",
                    "字",
                    "한",
                    "글",
                ];
                var comparer = StringComparer.Create(CultureInfo.GetCultureInfo(name), ignoreCase: false);
                int[] order = [.. Enumerable.Range(0, probes.Length).OrderBy(index => probes[index], comparer)];
                return XxHash3.HashToUInt64(MemoryMarshal.AsBytes(order.AsSpan()));
            }
        );

    private static IEnumerable<string> Letters(char first, char last) =>
        Enumerable.Range(first, last - first + 1).Select(char.ConvertFromUtf32);
}
