namespace DryadNet;

/// <summary>Where DryadNet keeps a user's files, and how it keeps other users out.</summary>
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
            ? WindowsRights.CreateFolder(path)
            : Directory.CreateDirectory(path, OwnerReadWrite | UnixFileMode.UserExecute);

    /// <summary>Whether no other user can put a file into a folder. Outside Windows they may not even enter it.</summary>
    public static bool IsPrivate(string folder) =>
        OperatingSystem.IsWindows()
            ? !WindowsRights.OthersCanChange(folder)
            : (File.GetUnixFileMode(folder) & ~(OwnerReadWrite | UnixFileMode.UserExecute | UnixFileMode.SetGroup)) == 0;

    public static bool EveryoneCanRead(FileStream file) =>
        OperatingSystem.IsWindows()
            ? WindowsRights.EveryoneCanRead(file)
            : File.GetUnixFileMode(file.SafeFileHandle).HasFlag(UnixFileMode.OtherRead);

    /// <summary>A new file, with no buffer.</summary>
    public static FileStream CreatePrivateFile(
        string path,
        FileShare share,
        FileOptions fileOptions = FileOptions.None,
        FileAccess access = FileAccess.Write
    )
    {
        if (OperatingSystem.IsWindows())
        {
            return WindowsRights.CreateFile(path, share, fileOptions, access);
        }

        var options = new FileStreamOptions
        {
            Mode = FileMode.CreateNew,
            Access = access,
            Share = share,
            Options = fileOptions,
            BufferSize = 0,
            UnixCreateMode = OwnerReadWrite,
        };
        return new FileStream(path, options);
    }
}
