namespace DryadNet;

/// <summary>Where DryadNet keeps a user's files, and how it keeps other users out. On Windows the folder's own rights do that.</summary>
internal static class UserFiles
{
    private const UnixFileMode OwnerReadWrite = UnixFileMode.UserRead | UnixFileMode.UserWrite;

    /// <summary>DryadNet's folder in the local application data, which need not exist. Null for a user without a home.</summary>
    public static string? DataFolder =>
        Environment.GetFolderPath(Environment.SpecialFolder.LocalApplicationData, Environment.SpecialFolderOption.DoNotVerify)
            is { Length: > 0 } data
            ? Path.Combine(data, "DryadNet")
            : null;

    /// <summary>A folder that exists keeps its rights.</summary>
    public static DirectoryInfo CreatePrivateFolder(string path) =>
        OperatingSystem.IsWindows()
            ? Directory.CreateDirectory(path)
            : Directory.CreateDirectory(path, OwnerReadWrite | UnixFileMode.UserExecute);

    /// <summary>A new file, with no buffer.</summary>
    public static FileStream CreatePrivateFile(
        string path,
        FileShare share,
        FileOptions fileOptions = FileOptions.None,
        FileAccess access = FileAccess.Write
    )
    {
        var options = new FileStreamOptions
        {
            Mode = FileMode.CreateNew,
            Access = access,
            Share = share,
            Options = fileOptions,
            BufferSize = 0,
        };
        if (!OperatingSystem.IsWindows())
        {
            options.UnixCreateMode = OwnerReadWrite;
        }

        return new FileStream(path, options);
    }
}
