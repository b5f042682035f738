namespace DryadNet.Cluster;

/// <summary>The folder in which a program's shipped files are laid out.</summary>
internal static class ProgramFolder
{
    /// <summary>Where a shipped file goes. The folders above it are made.</summary>
    public static string PathOf(string folder, string name)
    {
        string path = Path.GetFullPath(name, folder);
        if (!path.StartsWith(folder + Path.DirectorySeparatorChar, StringComparison.Ordinal))
        {
            throw new DryadException($"The shipped file '{name}' would lie outside the program's folder.");
        }

        Directory.CreateDirectory(Path.GetDirectoryName(path)!);
        return path;
    }

    public static void SetExecutable(string path, bool isExecutable)
    {
        if (isExecutable && !OperatingSystem.IsWindows())
        {
            File.SetUnixFileMode(path, File.GetUnixFileMode(path) | UnixFileMode.UserExecute);
        }
    }
}
