namespace DryadNet.Cluster;

/// <summary>Files and folders that only their owner can read: secrets, shipped code, captured values and channels.</summary>
internal static class PrivateFiles
{
    public static string CreateFolder(string path)
    {
        try
        {
            return UserFiles.CreatePrivateFolder(path).FullName;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw new DryadException($"Cannot create the folder '{path}': {exception.Message}", exception);
        }
    }

    public static void Write(string path, string text)
    {
        File.Delete(path);
        using var writer = new StreamWriter(UserFiles.CreatePrivateFile(path, FileShare.Read));
        writer.WriteLine(text);
    }

    /// <summary>Removes a file or folder as far as it can. What stays goes with the folder around it, or at the next start.</summary>
    public static void Remove(string path)
    {
        try
        {
            if (Directory.Exists(path))
            {
                Directory.Delete(path, recursive: true);
            }
            else
            {
                File.Delete(path);
            }
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException) { }
    }
}
