using System.Buffers.Binary;
using System.IO.Compression;
using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

namespace DryadNet.Bench;

/// <summary>
/// Writes a profile for crossgen2. It is a zipped assembly, in which a global method loads the token of each method to precompile, and
/// another, AssemblyDictionary, names that group.
/// </summary>
internal static class MibcFile
{
    /// <param name="folder">Where the file goes.</param>
    /// <param name="owner">The assembly whose image is to hold the methods.</param>
    /// <param name="methods">What to precompile.</param>
    public static void Write(string folder, string owner, IEnumerable<MethodBase> methods)
    {
        var assembly = new PersistedAssemblyBuilder(new AssemblyName("Profile"), typeof(object).Assembly);
        ModuleBuilder module = assembly.DefineDynamicModule("Profile");
        MethodBuilder Define(string name) => module.DefineGlobalMethod(name, MethodAttributes.Public | MethodAttributes.Static, null, null);

        MethodBuilder group = Define("Group");
        ILGenerator list = group.GetILGenerator();
        foreach (MethodBase method in methods)
        {
            list.Emit(
                OpCodes.Ldtoken,
                method is ConstructorInfo constructor
                    ? module.GetMethodMetadataToken(constructor)
                    : module.GetMethodMetadataToken((MethodInfo)method)
            );
            list.Emit(OpCodes.Pop);
        }

        ILGenerator dictionary = Define("AssemblyDictionary").GetILGenerator();
        dictionary.Emit(OpCodes.Ldstr, $"{owner};");
        dictionary.Emit(OpCodes.Ldtoken, group);
        dictionary.Emit(OpCodes.Pop);
        module.CreateGlobalFunctions();

        using FileStream file = File.Create(Path.Combine(folder, $"{owner}.mibc"));
        using var zip = new ZipArchive(file, ZipArchiveMode.Create);
        using Stream entry = zip.CreateEntry($"{owner}.mibc.dll", CompressionLevel.SmallestSize).Open();
        entry.Write(Serialize(assembly));
    }

    // Shared generic code is instantiated over System.__Canon, which crossgen2 knows only as a type of System.Private.Canon.
    private static byte[] Serialize(PersistedAssemblyBuilder assembly)
    {
        MetadataBuilder metadata = assembly.GenerateMetadata(out BlobBuilder code, out _);
        AssemblyReferenceHandle canon = metadata.AddAssemblyReference(
            metadata.GetOrAddString("System.Private.Canon"),
            new Version(0, 0, 0, 0),
            default,
            default,
            0,
            default
        );
        var blob = new BlobBuilder();
        new ManagedPEBuilder(PEHeaderBuilder.CreateLibraryHeader(), new MetadataRootBuilder(metadata), code).Serialize(blob);
        byte[] image = blob.ToArray();

        using var file = new PEReader([.. image]);
        MetadataReader reader = file.GetMetadataReader();
        foreach (
            TypeReferenceHandle type in reader.TypeReferences.Where(type =>
                reader.StringComparer.Equals(reader.GetTypeReference(type).Name, "__Canon")
            )
        )
        {
            // A type reference starts with its scope (ECMA-335 II.22.38).
            BinaryPrimitives.WriteUInt16LittleEndian(Row(TableIndex.TypeRef, type), (ushort)CodedIndex.ResolutionScope(canon));
        }

        // The builder gives a static constructor the signature of an instance's. The global methods have the right one.
        int signature = MetadataTokens.GetHeapOffset(reader.GetMethodDefinition(reader.MethodDefinitions.First()).Signature);
        int width = reader.GetHeapSize(HeapIndex.Blob) > ushort.MaxValue ? 4 : 2;
        foreach (
            MemberReferenceHandle member in reader.MemberReferences.Where(member =>
                reader.StringComparer.Equals(reader.GetMemberReference(member).Name, ".cctor")
            )
        )
        {
            // A member reference ends with its signature (ECMA-335 II.22.25).
            BitConverter.GetBytes(signature).AsSpan(0, width).CopyTo(Row(TableIndex.MemberRef, member)[^width..]);
        }

        return image;

        Span<byte> Row(TableIndex table, EntityHandle handle)
        {
            int size = reader.GetTableRowSize(table);
            return image.AsSpan(
                file.PEHeaders.MetadataStartOffset
                    + reader.GetTableMetadataOffset(table)
                    + ((MetadataTokens.GetRowNumber(handle) - 1) * size),
                size
            );
        }
    }
}
