using DryadNet.Jobs;

namespace DryadNet.Coordination;

/// <summary>
/// Stores what a head needs to go on after a restart. The event loop calls it under its lock, so no method may wait or throw. A crash
/// may lose the latest entries of each job, and any change to the datasets, unless <see cref="SyncAsync"/> has covered them.
/// </summary>
internal interface IJournal
{
    void Append(int job, JournalEntry entry);

    /// <summary>Stores the dataset, or replaces it.</summary>
    void Keep(StoredDataset dataset);

    /// <summary>Removes the dataset, if it is stored.</summary>
    void Drop(DatasetId dataset);

    /// <summary>Ends once everything stored so far is durable. If it fails, the event loop stops.</summary>
    Task SyncAsync();
}
