using System.Globalization;
using System.Text.RegularExpressions;

namespace DryadNet.Storage;

/// <summary>The names of a folder's parts. They sort in the order of writing, and no two outputs use the same one.</summary>
internal static partial class PartNames
{
    // One partition may number many pieces for name=value folders.
    public static string Of(string subfolder, int generation, int partition, int sequence, string token, string extension) =>
        subfolder.Length == 0
            ? string.Create(CultureInfo.InvariantCulture, $"part-{generation:D5}-{partition:D6}-{sequence:D5}-{token}{extension}")
            : string.Create(
                CultureInfo.InvariantCulture,
                $"{subfolder}part-{generation:D5}-{partition:D6}-{sequence:D9}-{token}{extension}"
            );

    /// <summary>Whether a path, relative to its output's folder, is that of a part. No such path leads out of the folder.</summary>
    public static bool IsPart(string path) => Pattern().IsMatch(path);

    public static string Token(string path) => Uris.Name(path).Split('-', '.')[4];

    [GeneratedRegex(@"^([^/\\=:]+=[^/\\]*/)*part-[0-9]+-[0-9]+-[0-9]+-[0-9a-f]{16}[.a-z0-9]*\z")]
    private static partial Regex Pattern();
}
