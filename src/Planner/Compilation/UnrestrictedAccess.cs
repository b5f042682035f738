using System.Buffers.Binary;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.InteropServices;

namespace DryadNet.Planner.Compilation;

/// <summary>
/// Lets generated code use whatever the user's lambda could, although it lives in another assembly.
/// <list type="bullet">
/// <item>Private members: the compiler's checks are off, and IgnoresAccessChecksTo turns off the runtime's.</item>
/// <item>Private types in declarations, required and obsolete members: the compiler sees an edited copy of the metadata.</item>
/// <item>Names that C# cannot spell: the compiler is told what each escaped identifier stands for.</item>
/// </list>
/// </summary>
internal static class UnrestrictedAccess
{
    private static readonly string[] HiddenAttributes =
    [
        "ObsoleteAttribute",
        "RequiredMemberAttribute",
        "CompilerFeatureRequiredAttribute",
        "OverloadResolutionPriorityAttribute",
        "ConditionalAttribute",
    ];

    /// <summary>The source of the attributes that turn off the runtime's checks.</summary>
    public static string Attributes(IEnumerable<Assembly> assemblies) =>
        string.Concat(
            assemblies.Select(a =>
                $"[assembly: System.Runtime.CompilerServices.IgnoresAccessChecksTo({Literals.Quote(AssemblyAliases.NameOf(a))})]\n"
            )
        )
        + """
            namespace System.Runtime.CompilerServices;

            [AttributeUsage(AttributeTargets.Assembly, AllowMultiple = true)]
            internal sealed class IgnoresAccessChecksToAttribute : Attribute
            {
                public IgnoresAccessChecksToAttribute(string assemblyName) { }
            }
            """;

    /// <summary>Edits a copy of the metadata in place (ECMA-335 II.22 has the tables' layouts).</summary>
    public static void Open(MetadataReader reader, Span<byte> copy)
    {
        foreach (TypeDefinitionHandle handle in reader.TypeDefinitions)
        {
            TypeDefinition type = reader.GetTypeDefinition(handle);
            Span<byte> row = Row(reader, copy, TableIndex.TypeDef, handle);
            TypeAttributes visibility = type.IsNested ? TypeAttributes.NestedPublic : TypeAttributes.Public;
            row[0] = (byte)((row[0] & ~(int)TypeAttributes.VisibilityMask) | (int)visibility);
            HideAttribute(reader, type.Name, row[4..]);
            if (FileLocalNames.Matches(reader.GetString(type.Name), FileLocalNames.RealStart))
            {
                copy[Offset(reader, type.Name)] = (byte)FileLocalNames.DisguisedStart;
            }

            // An operator in an F# module has no operand of the module's type, so it can be called only as a method.
            if (type.Attributes.HasFlag(TypeAttributes.Abstract | TypeAttributes.Sealed))
            {
                foreach (MethodDefinitionHandle method in type.GetMethods())
                {
                    if (reader.StringComparer.StartsWith(reader.GetMethodDefinition(method).Name, "op_"))
                    {
                        Row(reader, copy, TableIndex.MethodDef, method)[7] &= unchecked((byte)~((int)MethodAttributes.SpecialName >> 8));
                    }
                }
            }
        }

        // A type reference is a scope of 2 or 4 bytes, then two names of 2 or 4 bytes each.
        int scopeBytes = reader.GetTableRowSize(TableIndex.TypeRef) % 4 == 0 ? 4 : 2;
        foreach (TypeReferenceHandle handle in reader.TypeReferences)
        {
            HideAttribute(reader, reader.GetTypeReference(handle).Name, Row(reader, copy, TableIndex.TypeRef, handle)[scopeBytes..]);
        }
    }

    public static byte[] RestoreFileLocalNames(byte[] image)
    {
        using var file = new PEReader(ImmutableCollectionsMarshal.AsImmutableArray(image));
        MetadataReader reader = file.GetMetadataReader();
        foreach (StringHandle name in reader.TypeReferences.Select(handle => reader.GetTypeReference(handle).Name))
        {
            if (FileLocalNames.Matches(reader.GetString(name), FileLocalNames.DisguisedStart))
            {
                image[file.PEHeaders.MetadataStartOffset + Offset(reader, name)] = (byte)FileLocalNames.RealStart;
            }
        }

        return image;
    }

    // The compiler knows these attributes by name, so it is enough to make the name start one letter later.
    private static void HideAttribute(MetadataReader reader, StringHandle name, Span<byte> column)
    {
        if (Array.Exists(HiddenAttributes, hidden => reader.StringComparer.Equals(name, hidden)))
        {
            // The sum fits the column, so a column of two bytes leaves its neighbour as it is.
            BinaryPrimitives.WriteUInt32LittleEndian(column, BinaryPrimitives.ReadUInt32LittleEndian(column) + 1);
        }
    }

    private static int Offset(MetadataReader reader, StringHandle name) =>
        reader.GetHeapMetadataOffset(HeapIndex.String) + MetadataTokens.GetHeapOffset(name);

    private static Span<byte> Row(MetadataReader reader, Span<byte> metadata, TableIndex table, EntityHandle handle)
    {
        int size = reader.GetTableRowSize(table);
        return metadata.Slice(reader.GetTableMetadataOffset(table) + ((MetadataTokens.GetRowNumber(handle) - 1) * size), size);
    }
}
