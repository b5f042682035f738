namespace DryadNet.Planner.CSharp;

/// <summary>
/// The compiler knows a file-local type by its metadata name, "&lt;File&gt;F{checksum}__Name", and hides it from every
/// other file. With another first character it is an ordinary type.
/// </summary>
internal static class FileLocalNames
{
    public const char RealStart = '<';
    public const char DisguisedStart = '~';
    private const int ChecksumDigits = 64;

    public static string Disguise(string name) => Matches(name, RealStart) ? DisguisedStart + name[1..] : name;

    public static bool Matches(string name, char start)
    {
        int checksum = name.IndexOf(">F", StringComparison.Ordinal) + 2;
        return name.StartsWith(start)
            && checksum > 2
            && name.Length > checksum + ChecksumDigits
            && name.AsSpan(checksum + ChecksumDigits).StartsWith("__");
    }
}
