using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Protocol;

/// <summary>
/// The memory in which a worker keeps its outputs, as one process has mapped it. It is a Linux memfd: no file system limits it, only
/// the user's own processes can open it, and it is freed when the last of them ends. Thread-safe.
/// </summary>
/// <remarks>
/// The memory is cut into pages, and a table at its end names the owner of each. A writer takes a free page by compare-and-swap, so
/// it never asks the daemon, and the daemon can free all that a dead host took. No owner's number is used twice. A reader therefore
/// needs no lock: it copies bytes out, and they are good if the page still has the same owner afterwards.
/// Freed pages are used again, since writing to fresh memory takes ten times as long. <see cref="Trim"/> returns them to the system.
/// </remarks>
internal sealed unsafe class SharedMemory : SafeHandle
{
    public const int PageBytes = 64 << 10;
    public const long NoOwner = 0;

    /// <summary>Memory is taken from the system and returned to it a slab at a time.</summary>
    private const int SlabBytes = MemoryCalls.HugePageBytes;
    private const int SlabPages = SlabBytes / PageBytes;
    private const long BeingTrimmed = -1;
    private const long MostBytes = 1L << 40;

    private readonly SafeFileHandle _file;

    private SharedMemory(SafeFileHandle file, nint start, MemoryAddress address)
        : base(0, ownsHandle: true) => (_file, handle, Address) = (file, start, address);

    public MemoryAddress Address { get; }

    public override bool IsInvalid => handle == 0;

    /// <summary>Whether the worker that made it still holds it.</summary>
    public bool IsAlive => Leads(PathOf(Address), Address);

    private Span<long> Owners => new(At(Address.Pages), Address.Pages);

    /// <summary>For each slab, whether the system has given it memory.</summary>
    private Span<bool> IsAllocated => new(At(Address.Pages) + ((long)Address.Pages * sizeof(long)), Address.Pages / SlabPages);

    /// <summary>Room for at most so many bytes of pages. Null if that is too little for a slab, or if the system has no such memory.</summary>
    public static SharedMemory? Create(long bytes)
    {
        (string name, int pages) = ($"dryadnet-{Guid.NewGuid():N}", (int)(Math.Min(bytes, MostBytes) / SlabBytes * SlabPages));
        if (pages == 0 || MemoryCalls.CreateFile(name, FileBytes(pages)) is not { } file)
        {
            return null;
        }

        var address = new MemoryAddress(Environment.ProcessId, (int)file.DangerousGetHandle(), name, pages);
        return Map(file, address, isWritable: true, isSound: MemoryCalls.Allocate(file, (long)pages * PageBytes, TableBytes(pages)));
    }

    /// <summary>Maps another process's memory. Null unless that very memory, known by its random name, is on this machine.</summary>
    public static SharedMemory? Open(MemoryAddress address, bool isWritable)
    {
        try
        {
            if (!Leads(PathOf(address), address))
            {
                return null;
            }

            // The descriptor may have been closed and given to another file since, so what was opened is checked too.
            FileAccess access = isWritable ? FileAccess.ReadWrite : FileAccess.Read;
            SafeFileHandle file = File.OpenHandle(PathOf(address), FileMode.Open, access, FileShare.ReadWrite);
            return Map(file, address, isWritable, isSound: Leads($"/proc/self/fd/{file.DangerousGetHandle()}", address));
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            return null;
        }
    }

    /// <summary>Takes the first free page from <paramref name="first"/> on. Negative if there is none, or no memory for it.</summary>
    public int Take(long owner, int first)
    {
        using var use = new Use(this);
        for (int page = first; Owners[page..].IndexOf(NoOwner) is >= 0 and int ahead; page++)
        {
            page += ahead;
            if (Interlocked.CompareExchange(ref Owners[page], owner, NoOwner) != NoOwner)
            {
                continue;
            }

            int slab = page / SlabPages;
            if (Volatile.Read(ref IsAllocated[slab]) || MemoryCalls.AllocateHugePage(_file, handle, (long)slab * SlabBytes))
            {
                IsAllocated[slab] = true;
                return page;
            }

            Volatile.Write(ref Owners[page], NoOwner);
            break;
        }

        return -1;
    }

    public void Write(int page, int offset, ReadOnlySpan<byte> bytes)
    {
        using var use = new Use(this);
        bytes.CopyTo(Page(page)[offset..]);
    }

    /// <summary>Fills the buffer from one page. False if the page is no longer the owner's.</summary>
    public bool TryRead(long owner, int page, int offset, Span<byte> buffer)
    {
        using var use = new Use(this);
        if (Volatile.Read(ref Owners[page]) != owner)
        {
            return false;
        }

        Page(page).Slice(offset, buffer.Length).CopyTo(buffer);
        Interlocked.MemoryBarrier();
        return Volatile.Read(ref Owners[page]) == owner;
    }

    /// <summary>Frees the pages of an owner that writes no more. Without their list, the whole table is searched.</summary>
    public void Free(long owner, int[]? pages = null)
    {
        using var use = new Use(this);
        foreach (int page in pages ?? [])
        {
            Interlocked.CompareExchange(ref Owners[page], NoOwner, owner);
        }

        for (Span<long> rest = Owners; pages is null && rest.IndexOf(owner) is >= 0 and int found; rest = rest[(found + 1)..])
        {
            Interlocked.CompareExchange(ref rest[found], NoOwner, owner);
        }
    }

    /// <summary>The owner of each page.</summary>
    public long[] ReadTable()
    {
        using var use = new Use(this);
        return Owners.ToArray();
    }

    /// <summary>The memory that the system has given for pages, whether they are in use or kept for reuse.</summary>
    public long CountAllocatedBytes()
    {
        using var use = new Use(this);
        return (long)IsAllocated.Count(true) * SlabBytes;
    }

    /// <summary>Returns the slabs that hold nothing to the system. Only the daemon may call this.</summary>
    public void Trim()
    {
        using var use = new Use(this);
        for (int slab = 0; slab < IsAllocated.Length; slab++)
        {
            Span<long> owners = Owners.Slice(slab * SlabPages, SlabPages);
            int held = 0;
            if (IsAllocated[slab] && !owners.ContainsAnyExcept(NoOwner))
            {
                while (held < SlabPages && Interlocked.CompareExchange(ref owners[held], BeingTrimmed, NoOwner) == NoOwner)
                {
                    held++;
                }
            }

            if (held == SlabPages)
            {
                IsAllocated[slab] = false;
                MemoryCalls.Release(_file, (long)slab * SlabBytes, SlabBytes);
            }

            foreach (ref long owner in owners[..held])
            {
                Volatile.Write(ref owner, NoOwner);
            }
        }
    }

    protected override bool ReleaseHandle()
    {
        MemoryCalls.Unmap(handle, FileBytes(Address.Pages));
        _file.Dispose();
        return true;
    }

    private static long TableBytes(int pages) => ((long)pages * sizeof(long)) + (pages / SlabPages);

    private static long FileBytes(int pages) => ((long)pages * PageBytes) + (((TableBytes(pages) / SlabBytes) + 1) * SlabBytes);

    private static string PathOf(MemoryAddress address) => $"/proc/{address.Process}/fd/{address.Descriptor}";

    private static bool Leads(string link, MemoryAddress address) => ProcessLinks.Read(link) == $"/memfd:{address.Name} (deleted)";

    private static SharedMemory? Map(SafeFileHandle file, MemoryAddress address, bool isWritable, bool isSound)
    {
        if (isSound && MemoryCalls.Map(file, FileBytes(address.Pages), isWritable) is not 0 and nint start)
        {
            return new SharedMemory(file, start, address);
        }

        file.Dispose();
        return null;
    }

    private byte* At(int page) => (byte*)handle + ((long)page * PageBytes);

    private Span<byte> Page(int page) =>
        (uint)page < Address.Pages ? new Span<byte>(At(page), PageBytes) : throw new ArgumentOutOfRangeException(nameof(page));

    /// <summary>Keeps the memory mapped during one operation. It throws <see cref="ObjectDisposedException"/> if it is not.</summary>
    private readonly ref struct Use
    {
        private readonly SharedMemory _memory;

        public Use(SharedMemory memory)
        {
            bool isAdded = false;
            (_memory = memory).DangerousAddRef(ref isAdded);
        }

        public void Dispose() => _memory.DangerousRelease();
    }
}
