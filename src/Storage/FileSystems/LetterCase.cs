using System.IO.Enumeration;

namespace DryadNet.Storage;

/// <summary>
/// Whether a local folder takes "Oslo" and "oslo" for one name. The system does not tell: Windows and macOS can be set either way, and
/// Linux mounts their disks and shares. So a name that exists is looked up in the other case, which needs no right to write.
/// </summary>
internal static class LetterCase
{
    private static readonly EnumerationOptions Readable = new() { AttributesToSkip = 0 };

    public static bool IsIgnoredIn(string folder)
    {
        for (; folder.Length > 0; folder = Uris.Parent(folder))
        {
            if (Probe(folder) is { } isIgnored)
            {
                return isIgnored;
            }
        }

        return !OperatingSystem.IsLinux();
    }

    /// <summary>Equal for paths that are the same where case is ignored. There macOS also ignores how an accent is encoded.</summary>
    public static string Fold(string path) => (OperatingSystem.IsMacOS() ? path.Normalize() : path).ToUpperInvariant();

    /// <summary>Null if the folder is missing, or has no name to tell by.</summary>
    private static bool? Probe(string folder)
    {
        try
        {
            foreach (string name in Names(folder).Where(name => name.Any(char.IsAsciiLetter)))
            {
                string other = string.Concat(name.Select(c => char.IsAsciiLetter(c) ? (char)(c ^ ' ') : c));
                bool isFound = Path.Exists(folder + other);

                // Somebody may have removed it since it was listed.
                if (Path.Exists(folder + name))
                {
                    return isFound && !Names(folder).Contains(other);
                }
            }
        }
        catch (IOException) when (!Directory.Exists(folder))
        {
            // A new folder gets the rule of its parent.
        }

        return null;
    }

    private static FileSystemEnumerable<string> Names(string folder) => new(folder, (ref entry) => entry.FileName.ToString(), Readable);
}
