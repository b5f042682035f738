using DryadNet.Protocol;

namespace DryadNet.Cluster.Tests;

/// <summary>Rows that a worker holds: a file in its scratch folder, or the pages of one owner in its shared memory.</summary>
/// <param name="Path">The file, or the descriptor of the memory.</param>
/// <param name="Owner">The owner of the pages; zero for a file.</param>
/// <param name="Bytes">The size, which for memory is whole pages.</param>
internal sealed record HeldData(string Path, long Owner, long Bytes)
{
    public bool IsFile => Owner == SharedMemory.NoOwner;

    /// <summary>The descriptors by which a process holds shared memory of workers.</summary>
    public static string[] MemoriesOf(int process) =>
        OperatingSystem.IsLinux()
            ? [.. Directory.GetFiles($"/proc/{process}/fd").Where(link => ProcessLinks.Read(link)?.StartsWith("/memfd:dryadnet-") == true)]
            : [];

    public static IEnumerable<HeldData> InMemoryOf(int daemon)
    {
        string link = MemoriesOf(daemon).FirstOrDefault(IsWritable);
        using SharedMemory memory = link is null ? null : Open(link);
        return
        [
            .. (memory?.ReadTable() ?? [])
                .Where(owner => owner > SharedMemory.NoOwner)
                .CountBy(owner => owner)
                .Select(pages => new HeldData(link, pages.Key, (long)pages.Value * SharedMemory.PageBytes)),
        ];
    }

    /// <summary>Null if the process has closed the descriptor.</summary>
    public static SharedMemory Open(string link)
    {
        try
        {
            using var file = File.OpenHandle(link, share: FileShare.ReadWrite);
            int pages = (int)((RandomAccess.GetLength(file) - MemoryCalls.HugePageBytes) / SharedMemory.PageBytes);
            string[] parts = link.Split('/');
            string name = ProcessLinks.Read(link)?.Split(':', ' ') is [_, string given, _] ? given : "";
            return SharedMemory.Open(new MemoryAddress(int.Parse(parts[2]), int.Parse(parts[4]), name, pages), isWritable: true);
        }
        catch (IOException)
        {
            return null;
        }
    }

    /// <param name="how">"deleted", "cut short" or "one bit flipped".</param>
    public void Damage(string how)
    {
        if (IsFile && how == "deleted")
        {
            File.Delete(Path);
            return;
        }

        if (IsFile)
        {
            byte[] bytes = File.ReadAllBytes(Path);
            bytes[^Math.Min(100, bytes.Length)] ^= 4;
            File.WriteAllBytes(Path, how == "cut short" ? bytes[..(bytes.Length / 2)] : bytes);
            return;
        }

        using SharedMemory memory = Open(Path);
        byte[] page = new byte[SharedMemory.PageBytes];
        foreach ((int index, long _) in memory.ReadTable().Index().Where(entry => entry.Item == Owner))
        {
            memory.TryRead(Owner, index, 0, page);
            page[100] ^= 4;
            memory.Write(index, 0, how == "cut short" ? [.. page[..100], .. new byte[page.Length - 100]] : page);
        }

        if (how == "deleted")
        {
            memory.Free(Owner);
        }
    }

    /// <summary>A daemon opens other workers' memory only to read it.</summary>
    private static bool IsWritable(string link)
    {
        try
        {
            return File.ReadLines(link.Replace("/fd/", "/fdinfo/")).Any(line => line.StartsWith("flags:") && line.EndsWith('2'));
        }
        catch (IOException)
        {
            return false;
        }
    }
}
