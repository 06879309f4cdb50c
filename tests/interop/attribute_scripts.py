"""Scripts for test_attribute_commands.py.

A line that starts with a dash is for `hdfs dfs`, and one that starts with `bob:` runs as that user.
`$T` holds the files a, b, sub/c and sub/deep/d, and `$L` is a local file.
"""

ACLS = """
    -getfacl $T/a
    -setfacl -m user:bob:rw-,group:team:r-x $T/a
    -chmod 640 $T/a
    -getfacl $T/a
    -setfacl -R -m default:user:bob:rwx,user:ann:r-x $T/sub
    -setfacl -m default:mask::r-- $T/sub/deep
    -setfacl -R -m default:other::--- $T/sub
    -setfacl -m default:mask::--x $T/sub/deep
    -chmod 1776 $T/sub
    -D fs.permissions.umask-mode=077 -mkdir $T/sub/new
    -D fs.permissions.umask-mode=077 -put $L $T/sub/put
    -getfacl -R $T
    -ls -R $T
    -cp -ppa $T/sub $T/kept
    -cp -p $T/a $T/plain
    -getfacl -R '$T/{kept,plain}'
    -setfacl -x user:bob,group:team $T/a
    -setfacl -R -x default:user:bob $T/sub
    -setfacl -k $T/sub/new
    -setfacl --set USER::rwx,user:eve:--x,group::r--,other::--- '$T/[ab]'
    -setfacl --set default:user::rwx,default:group::r--,default:other::--- $T
    -setfacl -R -b $T/kept
    -getfacl -R $T
    -setfacl -m default:user:bob:rwx $T/a
    -setfacl --set user:bob:rwx $T/a
    -setfacl -m user:bob:rwx $T/none
    bob: -setfacl -m user:bob:rwx $T/a
    bob: -setfacl -R -b $T
    -getfacl $T/none
    -getfacl
    -getfacl $T $T
    -setfacl $T
    -setfacl -b
    -setfacl -m
    -setfacl -m $T
    -setfacl -b -k $T
    -setfacl -m , $T
    -setfacl -m user:bob $T
    -setfacl -m user:bob:rw $T
    -setfacl -m user:bob:rw-:x $T
    -setfacl -m owner:bob:rwx $T
    -setfacl -m default: $T
    -setfacl -x user:bob:rwx $T
    -setfacl -m user:bob:rwx $T $T
"""

XATTRS = """
    -setfattr -n user.a -v 'two words' $T/a
    -setfattr $T/a -v 0x41fF00 -n USER.b
    -setfattr -n user.c -v 0sw6k= $T/a
    -setfattr -n user.d $T/a
    -setfattr -n user.e -v '' $T/a
    -setfattr -n user.f -v -1 $T/a
    -getfattr -d -e hex $T/a
    -getfattr $T/a -e BASE64 -d
    -getfattr -n user.a $T/a
    -getfattr -n user.c $T/a
    -getfattr -n user.d $T/a
    -setfattr -n user.a -v replaced '$T/{a,sub}'
    -setfattr -x user.b $T/a
    -setfattr -n trusted.a -v secret $T/b
    -setfattr -n raw.a -v raw /.reserved/raw$T/sub/c
    -getfattr -R -d $T
    -getfattr -R -n user.a $T
    bob: -getfattr -d $T/b
    bob: -getfattr -n trusted.a $T/b
    bob: -setfattr -n user.a $T/b
    -cp -px $T/sub $T/kept
    -cp /.reserved/raw$T/sub /.reserved/raw$T/raw
    -cp -px $T/a $T/copy
    -cp -p $T/a $T/plain
    -getfattr -R -d /.reserved/raw$T
    -ls /.reserved/raw$T/sub
    -ls -C /.reserved
    -setfattr -x user.none $T/a
    -setfattr -n system.a $T/a
    -setfattr -n raw.a $T/a
    -setfattr -n user.a $T/none
    -setfattr -n plain $T/a
    -setfattr -n user. $T/a
    -setfattr -n user.a -x user.a $T/a
    -setfattr $T/a
    -setfattr -n user.a
    -getfattr $T/a
    -getfattr -d
    -getfattr -d $T/a $T/b
    -getfattr -d -e rot13 $T/a
"""

QUOTAS = """
    dfsadmin -setQuota 5 $T/sub
    dfsadmin -setQuota 1k '$T/s*/deep' $T
    dfsadmin -setSpaceQuota 3m $T/sub
    dfsadmin -setSpaceQuota 1G -storageType ssd $T/sub
    dfsadmin -setSpaceQuota 2 -storageType ARCHIVE $T/sub
    -count -v -q $T $T/sub $T/sub/deep $T/a /none
    -count -v -u -h -e -s $T/sub
    -count -t -v -q $T/sub $T
    -count -v -u -h -t ssd,disk $T/sub
    -put $L $T/sub/fits
    -mkdir $T/sub/more
    -put $L $T/sub/more
    -mv $T/a $T/sub
    dfsadmin -clrQuota $T/sub $T
    dfsadmin -setSpaceQuota 1 $T/sub
    -put $L $T/sub/large
    -setrep 2 $T/sub/c
    -count -q $T/sub
    -ls $T/sub
    dfsadmin -clrSpaceQuota -storageType SSD $T/sub
    dfsadmin -clrSpaceQuota $T/sub
    -count -u $T/sub
    -count -u -t all $T/sub
    dfsadmin -setQuota 5 $T/none $T/a $T/sub
    dfsadmin -setSpaceQuota 1.5g $T
    bob: dfsadmin -clrQuota $T/sub
    -count -u $T/sub
"""

SNAPSHOTS = """
    lsSnapshottableDir
    -createSnapshot $T early
    dfsadmin -allowSnapshot $T
    dfsadmin -allowSnapshot $T/sub
    lsSnapshot $T
    -createSnapshot $T one
    -createSnapshot $T one
    -createSnapshot $T/a x
    -createSnapshot $T/none x
    bob: -createSnapshot $T x
    -rm $T/a
    -mv $T/sub/c $T/moved
    -mv $T/sub/deep $T/sub-deep
    -appendToFile $L $T/b
    -mkdir -p $T/sub/new/below $T/é
    -chmod 600 $T/sub-deep/d
    -createSnapshot $T two
    -rm -r $T/moved $T/é
    snapshotDiff $T one two
    snapshotDiff $T .snapshot/two /.snapshot/one
    snapshotDiff $T two .
    snapshotDiff $T . one
    snapshotDiff $T one one
    snapshotDiff $T/sub one two
    snapshotDiff $T one none
    lsSnapshottableDir
    bob: lsSnapshottableDir
    lsSnapshot $T
    lsSnapshot $T/sub
    -ls $T/.snapshot
    -ls -R $T/.snapshot/one
    -ls -C '$T/.snapshot/*/sub/*'
    -cat $T/.snapshot/one/a $T/.snapshot/one/b $T/b
    -count -v -s $T
    -count -x -h $T
    -du -s $T
    -du -s -x $T
    -rm -skipTrash $T/.snapshot/one/a
    -put $L $T/.snapshot/one/new
    -chmod 600 $T/.snapshot/one/a
    -rm -r -skipTrash $T
    -cp -p $T/.snapshot/one/a $T
    -renameSnapshot $T one first
    -renameSnapshot $T one first
    dfsadmin -disallowSnapshot $T
    dfsadmin -provisionSnapshotTrash $T
    dfsadmin -provisionSnapshotTrash -all
    dfsadmin -provisionSnapshotTrash $T/sub
    -ls $T
    -deleteSnapshot $T first
    -deleteSnapshot $T first
    -deleteSnapshot $T two
    dfsadmin -disallowSnapshot $T
    -ls $T
    -createSnapshot
    -createSnapshot $T a b
    -deleteSnapshot $T
    -renameSnapshot $T a
"""

OTHERS = """
    dfsadmin -refreshSuperUserGroupsConfiguration
    crypto -listZones
    cacheadmin -listPools
    cacheadmin -listDirectives -stats
"""

SCRIPTS = {
    "acls": ACLS,
    "xattrs": XATTRS,
    "quotas": QUOTAS,
    "snapshots": SNAPSHOTS,
    "others": OTHERS,
}
